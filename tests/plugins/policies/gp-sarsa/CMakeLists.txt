dialgym_add_test(gp-sarsa-test posterior_test.cpp LIBRARIES gp-sarsa-learner)
