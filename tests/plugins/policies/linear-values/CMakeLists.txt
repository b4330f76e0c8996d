dialgym_add_test(linear-learners-test learners_test.cpp state_fuzzer.cpp LIBRARIES gp-sarsa-learner lspi-learner mutations)
