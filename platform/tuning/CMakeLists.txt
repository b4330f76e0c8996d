add_library(dialgym-tuning STATIC candidates.cpp config_file.cpp tune.cpp)
target_link_libraries(dialgym-tuning PUBLIC dialgym-suites PRIVATE dialgym-reports)
dialgym_optimise_minimally(dialgym-tuning)
