# The tests and the benchmark use it too.
add_library(multiwoz-import STATIC corpus_records.cpp pickle.cpp table_records.cpp upstream.cpp)
target_include_directories(multiwoz-import PUBLIC ../..)
target_link_libraries(multiwoz-import PRIVATE Boost::headers data-support data-zip)
dialgym_optimise_lightly(multiwoz-import)

dialgym_add_data_library(multiwoz-data data_sets.cpp)
target_link_libraries(multiwoz-data PRIVATE Boost::headers multiwoz-import)
