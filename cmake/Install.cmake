# `cmake --install` installs the product, which finds its libraries where the build did. The component `runtime` then
# copies those in, and makes the installation independent of them.

# Not lib/ itself: in /usr/local, every other program would then get this libstdc++.
set(DIALGYM_RUNTIME lib/dialgym-runtime)

# dialgym_install_binary(TARGET DIRECTORY)
function(dialgym_install_binary target directory)
  # To change a search path when it installs, CMake pads it with empty entries, which stand for the current directory.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  cmake_path(RELATIVE_PATH DIALGYM_RUNTIME BASE_DIRECTORY ${directory} OUTPUT_VARIABLE runtime)
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH $ORIGIN/${runtime})
  install(TARGETS ${target} DESTINATION ${directory})
  set_property(GLOBAL APPEND PROPERTY DIALGYM_BINARIES ${directory}/$<TARGET_FILE_NAME:${target}>)
endfunction()

# After every built-in plugin is declared.
function(dialgym_install_product)
  dialgym_install_binary(dialgym bin)
  install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/dialgym)
  install(DIRECTORY docs examples DESTINATION share/doc/dialgym REGEX "/(build|__pycache__)$" EXCLUDE)

  # For dialgym_add_format_library in outside projects, which may also use the build directory as an installation.
  if(NOT DIALGYM_SANITIZE)
    string(REGEX MATCH "^[0-9]+" major ${CMAKE_CXX_COMPILER_VERSION})
    set(archive libformat-${CMAKE_CXX_COMPILER_ID}${major}.a)
    install(FILES $<TARGET_FILE:dialgym-format> DESTINATION lib/dialgym RENAME ${archive})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/dialgym)
    file(CREATE_LINK ../../libdialgym-format.a ${PROJECT_BINARY_DIR}/lib/dialgym/${archive} SYMBOLIC)
  endif()

  get_property(binaries GLOBAL PROPERTY DIALGYM_BINARIES)
  install(CODE "set(binaries ${binaries})
                set(built [[${PROJECT_BINARY_DIR}]])
                set(runtime ${DIALGYM_RUNTIME})
                include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyRuntime.cmake]])"
          COMPONENT runtime EXCLUDE_FROM_ALL)
endfunction()
