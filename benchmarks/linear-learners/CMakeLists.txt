dialgym_add_benchmark(linear-learners-benchmark learners_benchmark.cpp LIBRARIES gp-sarsa-learner lspi-learner)
target_include_directories(linear-learners-benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
