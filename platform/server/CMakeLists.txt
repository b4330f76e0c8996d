pkg_check_modules(zmq REQUIRED IMPORTED_TARGET GLOBAL libzmq>=4.3.5 cppzmq>=4.11)
find_package(xsimd 14 CONFIG REQUIRED)

add_library(dialgym-server STATIC curve.cpp endpoint.cpp keys.cpp server.cpp service.cpp session.cpp step_reply_writer.cpp zmtp.cpp)
target_link_libraries(dialgym-server PUBLIC dialgym-sessions PRIVATE PkgConfig::sodium PkgConfig::zmq xsimd)
