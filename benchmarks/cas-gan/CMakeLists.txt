if(DIALGYM_NEURAL)
  dialgym_add_benchmark(cas-gan-benchmark rollouts_benchmark.cpp LIBRARIES cas-gan-plain)
endif()
