# The benchmark uses it too.
add_library(multiwoz-data-directory STATIC data_directory.cpp)
target_include_directories(multiwoz-data-directory PUBLIC .)
target_link_libraries(multiwoz-data-directory PRIVATE Boost::headers dialgym::sdk multiwoz-import)
dialgym_optimise_lightly(multiwoz-data-directory)

# One test for CTest, so that the data is imported once.
add_executable(multiwoz-reference-test rules_test.cpp statistics_test.cpp traces_test.cpp)
target_link_libraries(multiwoz-reference-test PRIVATE GTest::gmock_main multiwoz-data-directory multiwoz-scripts
                                                      nlohmann_json::nlohmann_json ZLIB::ZLIB)
dialgym_optimise_lightly(multiwoz-reference-test)
add_test(NAME multiwoz-reference-test COMMAND multiwoz-reference-test)

dialgym_add_test(pickle-test pickle_fuzzer.cpp LIBRARIES dialgym::sdk multiwoz-import mutations)
