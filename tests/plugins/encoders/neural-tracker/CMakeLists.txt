dialgym_add_test(neural-tracker-test accuracy_test.cpp tracker_test.cpp LIBRARIES neural-tracker-encoder dialgym-console)
add_dependencies(neural-tracker-test neural-tracker lspi slot-filling)
