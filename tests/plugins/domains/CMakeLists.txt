find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# The benchmarks use it too.
add_library(domain-files STATIC slot_filling/domain_directory.cpp)
target_include_directories(domain-files PUBLIC slot_filling)
target_link_libraries(domain-files PUBLIC slot-filling-rules PRIVATE nlohmann_json::nlohmann_json SQLiteCpp)
dialgym_optimise_lightly(domain-files)

dialgym_add_test(slot-filling-test slot_filling/data_test.cpp slot_filling/dialogue_test.cpp slot_filling/rules_test.cpp
                 LIBRARIES domain-files nlohmann_json::nlohmann_json)
dialgym_add_test(slot-filling-acts-test slot_filling/act_fuzzer.cpp slot_filling/acts_test.cpp
                 slot_filling/belief_input_test.cpp LIBRARIES slot-filling-rules mutations)
dialgym_add_test(slot-filling-allocation-test slot_filling/allocation_test.cpp LIBRARIES slot-filling-rules)
dialgym_add_test(slot-filling-reference-test slot_filling/statistics_test.cpp slot_filling/traces_test.cpp
                 LIBRARIES slot-filling-rules nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_subdirectory(multiwoz)
add_subdirectory(travel)
