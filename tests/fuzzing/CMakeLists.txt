# A test that links this and has one *_fuzzer.cpp tries that target on mutations of its examples.
add_library(mutations OBJECT libfuzzer.cpp mutation_test.cpp)
target_link_libraries(mutations PRIVATE GTest::gtest dialgym::sdk)
dialgym_optimise_lightly(mutations)
