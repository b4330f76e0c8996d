add_library(dialgym-generation STATIC generation.cpp summary.cpp)
target_link_libraries(dialgym-generation PUBLIC dialgym-console)
