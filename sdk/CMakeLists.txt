# Stands alone, so that a plugin's project can bring it in with FetchContent.
cmake_minimum_required(VERSION 4.4)
project(dialgym-sdk VERSION 0.2.0 LANGUAGES NONE)

add_library(dialgym-sdk INTERFACE)
add_library(dialgym::sdk ALIAS dialgym-sdk)
set_target_properties(dialgym-sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(dialgym-sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(dialgym-sdk INTERFACE c_std_23 cxx_std_23)

include(cmake/DialgymPlugin.cmake)

# A project that fetched the SDK does not want it in its own installation.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_SOURCE_DIR STREQUAL dialgym_SOURCE_DIR)
  return()
endif()

# The package for find_package(dialgym), in the build directory and in an installation.
set(package share/cmake/dialgym)
set(built ${CMAKE_BINARY_DIR}/${package})
export(TARGETS dialgym-sdk NAMESPACE dialgym:: FILE ${built}/dialgymTargets.cmake)
foreach(file dialgymConfig.cmake DialgymPlugin.cmake format.cpp plugin.map)
  configure_file(cmake/${file} ${built}/${file} COPYONLY)
endforeach()
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${built}/dialgymConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(TARGETS dialgym-sdk EXPORT dialgymTargets INCLUDES DESTINATION include)
install(EXPORT dialgymTargets NAMESPACE dialgym:: DESTINATION ${package})
install(DIRECTORY cmake/ DESTINATION ${package})
install(FILES ${built}/dialgymConfigVersion.cmake DESTINATION ${package})
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY templates DESTINATION share/dialgym)
