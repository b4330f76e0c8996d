dialgym_add_test(travel-test acts_test.cpp dialogue_test.cpp evaluation_test.cpp hard_test.cpp LIBRARIES travel-rules)
target_include_directories(travel-test PRIVATE ${PROJECT_SOURCE_DIR})  # The host's seeds.
