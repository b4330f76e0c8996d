find_package(Boost 1.91 CONFIG REQUIRED COMPONENTS process)

add_library(
  dialgym-conformance STATIC
  action_checks.cpp check_reporter.cpp checks.cpp domain_checks.cpp extension_checks.cpp instance_checks.cpp
  probe_env.cpp scaffold.cpp supervisor.cpp test_instance.cpp text_checks.cpp)
target_link_libraries(dialgym-conformance PUBLIC dialgym-console PRIVATE Boost::process dialgym-text)
dialgym_optimise_minimally(dialgym-conformance)

# The project templates are compiled in, so that an installed dialgym has them.
set(templates "")
foreach(file CMakeLists.txt.in README.md.in domain.cpp encoder.cpp policy.cpp run-domain.sh.in run-encoder.sh.in
             run-policy.sh.in README-python.md.in encoder.py policy.py)
  set(path ${PROJECT_SOURCE_DIR}/sdk/templates/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND templates "{\"${file}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@templates@" @ONLY)
set_source_files_properties(scaffold.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
