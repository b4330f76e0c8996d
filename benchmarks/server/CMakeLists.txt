add_executable(wire-benchmark wire_benchmark.cpp)
target_link_libraries(wire-benchmark PRIVATE dialgym-console PkgConfig::zmq)
add_dependencies(wire-benchmark dialgym slot-filling)
