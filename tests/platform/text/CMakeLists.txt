dialgym_add_test(tool-call-test tool_call_fuzzer.cpp LIBRARIES dialgym-text mutations)
