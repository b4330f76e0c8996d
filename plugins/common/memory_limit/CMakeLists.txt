add_library(dialgym-memory-limit STATIC memory_limit.cpp)
target_include_directories(dialgym-memory-limit PUBLIC ..)
target_link_libraries(dialgym-memory-limit PUBLIC dialgym::sdk)
