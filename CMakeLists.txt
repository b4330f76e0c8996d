cmake_minimum_required(VERSION 4.4)
project(dialgym VERSION 0.2.0 LANGUAGES C CXX)

option(DIALGYM_TESTS "Build the tests and the benchmarks" OFF)
option(DIALGYM_UNITY_BUILD "Compile each target's sources together: faster from scratch, slower after one edit" ON)
set(DIALGYM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/LibArchive.cmake)
include(cmake/LibTorch.cmake)
include(cmake/Install.cmake)
include(cmake/Parts.cmake)
include(cmake/PrecompiledHeaders.cmake)

add_subdirectory(sdk)
dialgym_add_format_library()
link_libraries(dialgym-format)

add_subdirectory(plugins)
add_subdirectory(platform)
dialgym_install_product()

if(DIALGYM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
  add_subdirectory(examples)
endif()

dialgym_precompile_headers()
