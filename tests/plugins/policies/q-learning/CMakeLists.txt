if(DIALGYM_NEURAL)
  dialgym_add_test(q-learning-test q_learning_test.cpp LIBRARIES q-learning)
  target_include_directories(q-learning-test PRIVATE ${PROJECT_SOURCE_DIR}/plugins/policies)
endif()
