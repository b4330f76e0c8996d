cmake_minimum_required(VERSION 4.4)
project(batch-agent LANGUAGES CXX)

find_package(Boost 1.91 CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cppzmq REQUIRED IMPORTED_TARGET libzmq cppzmq)

add_executable(batch-agent batch_agent.cpp)
target_compile_features(batch-agent PRIVATE cxx_std_23)
target_link_libraries(batch-agent PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::cppzmq)
