dialgym_add_test(nn-test gru_test.cpp nn_test.cpp LIBRARIES dialgym-nn)

if(DIALGYM_NEURAL)
  dialgym_add_test(nn-libtorch-test libtorch_test.cpp LIBRARIES dialgym-nn-libtorch)
endif()
