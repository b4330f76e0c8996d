# Installed as share/cmake/dialgym/dialgymConfig.cmake of the Python environment, where find_package looks when the
# environment's bin directory is on PATH. The SDK itself is in the Python package.
cmake_path(SET dialgym_environment NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../../")
string(REGEX REPLACE "([][*?])" "[\\1]" dialgym_environment "${dialgym_environment}")
file(GLOB dialgym_config "${dialgym_environment}lib*/python3*/*-packages/dialgym/share/cmake/dialgym/dialgymConfig.cmake")
if(NOT dialgym_config)
  set(dialgym_FOUND FALSE)
  set(dialgym_NOT_FOUND_MESSAGE "set dialgym_DIR to share/cmake/dialgym in the directory of the Python package dialgym")
  return()
endif()
list(GET dialgym_config 0 dialgym_config)
include("${dialgym_config}")
