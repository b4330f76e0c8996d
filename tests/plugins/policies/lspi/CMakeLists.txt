dialgym_add_test(lspi-test lspi_test.cpp LIBRARIES lspi-learner)
