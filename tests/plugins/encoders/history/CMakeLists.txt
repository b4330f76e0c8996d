dialgym_add_test(history-test history_test.cpp LIBRARIES history-encoder)
