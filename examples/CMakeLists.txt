# The plugins here are projects of their own. In this build, their find_package(dialgym) finds the SDK's targets.
file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/dialgym-config.cmake CONTENT "")

dialgym_add_subdirectories()
