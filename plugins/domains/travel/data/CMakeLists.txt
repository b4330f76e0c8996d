dialgym_add_data_library(travel-data data_sets.cpp frames_facts.cpp)
target_link_libraries(travel-data PRIVATE data-zip)
