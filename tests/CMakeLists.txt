find_package(GTest 1.17 CONFIG REQUIRED)
include(GoogleTest)
dialgym_add_subdirectories()
