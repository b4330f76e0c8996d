dialgym_add_test(ppo-test ppo_test.cpp LIBRARIES ppo-learner)
target_include_directories(ppo-test PRIVATE ${PROJECT_SOURCE_DIR}/plugins/policies)
