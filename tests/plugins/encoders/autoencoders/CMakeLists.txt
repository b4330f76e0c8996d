if(DIALGYM_NEURAL)
  dialgym_add_test(autoencoders-test autoencoder_test.cpp learning_test.cpp losses_test.cpp network_test.cpp
                   rows_test.cpp LIBRARIES autoencoders-encoder dialgym-nn-libtorch dialgym-console)
endif()
