# How the tree declares its parts. The build directory is laid out as an installation is.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# What users run, without tests; and the generated files that the linter must see.
add_custom_target(dialgym-product)
add_custom_target(dialgym-generated)

# Adds each subdirectory that has a CMakeLists.txt, at any depth; such a directory adds its own subdirectories.
function(dialgym_add_subdirectories)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(TRANSFORM lists REPLACE "/?CMakeLists.txt$" "")
  list(SORT lists)
  set(added "/")
  foreach(directory IN LISTS lists)
    if(directory AND NOT directory MATCHES "^(${added})/")
      add_subdirectory(${directory})
      string(APPEND added "|${directory}")
    endif()
  endforeach()
endfunction()

# Compiles the sources of each target in this directory and below it together, so that they share their
# template instantiations. File-local names must therefore be distinct within a target.
macro(dialgym_use_unity_build)
  set(CMAKE_UNITY_BUILD ${DIALGYM_UNITY_BUILD})
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
  set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
endmacro()

# dialgym_add_builtin(NAME domains|encoders|policies SOURCES...): a plugin that ships with dialgym.
function(dialgym_add_builtin name kind)
  dialgym_add_plugin(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dialgym/${kind})
  add_dependencies(dialgym-product ${name})
  dialgym_install_binary(${name} lib/dialgym/${kind})
endfunction()

# dialgym_add_test(NAME SOURCES... [LIBRARIES ...])
function(dialgym_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${arg_LIBRARIES})
  dialgym_optimise_lightly(${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120)
endfunction()

# dialgym_add_benchmark(NAME SOURCES... [LIBRARIES ...])
function(dialgym_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LIBRARIES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE benchmark::benchmark_main ${arg_LIBRARIES})
endfunction()

# For code that only parses arguments, waits for processes or calls into other code.
function(dialgym_optimise_minimally)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  endforeach()
endfunction()

# For code that runs once a command: -O3 would only make it slow to compile.
function(dialgym_optimise_lightly)
  if(DIALGYM_SANITIZE)
    return()
  endif()
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()
