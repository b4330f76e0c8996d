if(DIALGYM_NEURAL)
  add_library(cas-gan-plain STATIC plain_rollouts.cpp)
  target_include_directories(cas-gan-plain PUBLIC .)
  target_link_libraries(cas-gan-plain PUBLIC cas-gan-training dialgym-nn-libtorch)
  dialgym_optimise_lightly(cas-gan-plain)

  dialgym_add_test(cas-gan-test generator_test.cpp reward_test.cpp LIBRARIES cas-gan-plain)
endif()
