find_package(Eigen3 5 CONFIG REQUIRED)

dialgym_add_test(slot-shared-test learner_test.cpp network_test.cpp sparse_kernels_test.cpp
                 LIBRARIES slot-shared-learner Eigen3::Eigen)
