# Defines the library dialgym-format. It holds std::format's implementation, which takes seconds to compile in each
# source file that instantiates it. An installation has it prebuilt for the major version of its own compiler.
function(dialgym_add_format_library)
  if(TARGET dialgym-format)
    return()
  endif()
  string(REGEX MATCH "^[0-9]+" major "${CMAKE_CXX_COMPILER_VERSION}")
  set(prebuilt ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../lib/dialgym/libformat-${CMAKE_CXX_COMPILER_ID}${major}.a)
  if(EXISTS ${prebuilt})
    add_library(dialgym-format STATIC IMPORTED GLOBAL)
    set_target_properties(dialgym-format PROPERTIES IMPORTED_LOCATION ${prebuilt})
    target_compile_definitions(dialgym-format INTERFACE DIALGYM_COMPILED_FORMAT)
    return()
  endif()
  add_library(dialgym-format STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/format.cpp)
  target_link_libraries(dialgym-format PRIVATE dialgym::sdk)
  target_compile_definitions(dialgym-format PUBLIC DIALGYM_COMPILED_FORMAT)
  set_target_properties(dialgym-format PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                                  CXX_SCAN_FOR_MODULES OFF)
endfunction()

# dialgym_add_plugin(NAME SOURCES...) builds NAME.so. Link more to it with target_link_libraries(NAME PRIVATE ...).
function(dialgym_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE dialgym::sdk)
  if(ARGN MATCHES "\\.(cpp|cc|cxx)(;|$)")
    dialgym_add_format_library()
    target_link_libraries(${name} PRIVATE dialgym-format)
  endif()
  set_target_properties(
    ${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                       CXX_SCAN_FOR_MODULES OFF)
  # Without the version script, two plugins would share the statics of inline functions.
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map"
                      LINKER:--no-undefined)
endfunction()

# dialgym_add_check(NAME [ARGS...]) adds a test that runs `dialgym check ARGS` on the plugin NAME.
function(dialgym_add_check name)
  if(TARGET dialgym)
    set(DIALGYM_COMMAND dialgym)
  else()
    find_program(DIALGYM_COMMAND dialgym HINTS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../bin REQUIRED)
  endif()
  add_test(NAME check-${name} COMMAND ${DIALGYM_COMMAND} check $<TARGET_FILE:${name}> ${ARGN})
endfunction()
