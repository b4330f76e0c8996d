find_package(ZLIB REQUIRED)

dialgym_add_test(runtime-test executor_test.cpp runtime_test.cpp seeds_test.cpp LIBRARIES dialgym-console)
add_dependencies(runtime-test slot-filling)
dialgym_add_test(checkpoint-test checkpoint_fuzzer.cpp LIBRARIES dialgym-runtime mutations ZLIB::ZLIB)
dialgym_add_test(json-test json_fuzzer.cpp LIBRARIES dialgym-runtime mutations)
dialgym_add_test(network-state-test network_state_fuzzer.cpp LIBRARIES dialgym-console mutations)
add_dependencies(network-state-test dialgym-product)
target_compile_definitions(network-state-test PRIVATE $<$<BOOL:${DIALGYM_NEURAL}>:DIALGYM_NEURAL>)
