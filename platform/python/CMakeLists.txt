# The module dialgym._native. nanobind's split mode makes one binary serve Python 3.11 and later.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module Development.SABIModule QUIET)
find_package(nanobind 3.1 CONFIG QUIET HINTS ${Python_SITELIB}/nanobind/cmake)
if(NOT nanobind_FOUND OR DIALGYM_SANITIZE)
  message(STATUS "Skipping the Python module: it needs `pip install nanobind`, and no sanitizer")
  return()
endif()

# A separate compilation unit for each file, since they are edited apart and are few.
set(CMAKE_UNITY_BUILD OFF)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(dialgym-python BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11 NB_DOMAIN dialgym NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(dialgym-python PRIVATE dialgym-cli dialgym-console dialgym-replay dialgym-sessions)
target_compile_definitions(dialgym-python PRIVATE BOOST_DLL_USE_STD_FS)
target_link_options(dialgym-python PRIVATE LINKER:--build-id)  # Results record it.
dialgym_optimise_lightly(dialgym-python)
add_dependencies(dialgym-product dialgym-python)

# In the wheel the package's directory is also the installation's prefix. Links give the build the same layout.
set(package ${PROJECT_BINARY_DIR}/python/dialgym)
set_target_properties(dialgym-python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ../../bin ${package}/bin SYMBOLIC)
