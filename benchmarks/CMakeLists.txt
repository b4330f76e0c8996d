find_package(benchmark 1.9 CONFIG REQUIRED)
dialgym_add_subdirectories()
