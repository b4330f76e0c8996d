dialgym_add_test(server-test service_test.cpp transport_test.cpp request_fuzzer.cpp LIBRARIES dialgym-server mutations PkgConfig::sodium)
add_dependencies(server-test slot-filling)
