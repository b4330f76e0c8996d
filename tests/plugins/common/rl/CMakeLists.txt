dialgym_add_test(rl-test rl_test.cpp LIBRARIES dialgym-rl)
