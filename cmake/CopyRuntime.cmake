# Run by `cmake --install --component runtime`. Copies into `runtime` every shared library that `binaries` need and the
# system lacks, and has them look nowhere else. Both are relative to the prefix, and to the build directory `built`.
cmake_policy(VERSION 4.4)

list(TRANSFORM binaries PREPEND ${built}/ OUTPUT_VARIABLE originals)
file(GET_RUNTIME_DEPENDENCIES MODULES ${originals} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^/" POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")

# What libraries open by name as they run.
foreach(library IN LISTS libraries)
  cmake_path(GET library PARENT_PATH directory)
  if(library MATCHES "/libmkl_core[^/]*$")
    # A kernel for each kind of processor.
    file(GLOB kernels ${directory}/libmkl_def.so.* ${directory}/libmkl_mc*.so.* ${directory}/libmkl_avx*.so.*
         ${directory}/libmkl_vml_*.so.*)
    list(APPEND libraries ${kernels})
  elseif(library MATCHES "/libcurl[^/]*$" AND EXISTS ${directory}/../ssl/cacert.pem)
    file(INSTALL ${directory}/../ssl/cacert.pem DESTINATION ${CMAKE_INSTALL_PREFIX}/${runtime})
  endif()
endforeach()

file(INSTALL ${libraries} DESTINATION ${CMAKE_INSTALL_PREFIX}/${runtime} FOLLOW_SYMLINK_CHAIN USE_SOURCE_PERMISSIONS)

# conda-forge's SQLiteCpp names SQLite by its absolute path in the environment, which the search above skipped.
foreach(library IN LISTS libraries)
  if(NOT library MATCHES "/(libSQLiteCpp[^/]*)$")
    continue()
  endif()
  set(copy $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${runtime}/${CMAKE_MATCH_1})
  execute_process(COMMAND patchelf --print-needed ${copy} OUTPUT_VARIABLE needed COMMAND_ERROR_IS_FATAL ANY)
  if(needed MATCHES "/[^\n]*/libsqlite3\\.so")
    execute_process(COMMAND patchelf --replace-needed ${CMAKE_MATCH_0} libsqlite3.so.0 ${copy} COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()

foreach(binary IN LISTS binaries)
  cmake_path(GET binary PARENT_PATH directory)
  cmake_path(RELATIVE_PATH runtime BASE_DIRECTORY ${directory} OUTPUT_VARIABLE path)
  file(RPATH_SET FILE $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${binary} NEW_RPATH $ORIGIN/${path})
endforeach()
