include(${CMAKE_CURRENT_LIST_DIR}/dialgymTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/DialgymPlugin.cmake)
