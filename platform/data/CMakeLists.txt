add_library(dialgym-data STATIC data_libraries.cpp data_request.cpp)
target_link_libraries(dialgym-data PUBLIC dialgym-console)
dialgym_optimise_minimally(dialgym-data)
