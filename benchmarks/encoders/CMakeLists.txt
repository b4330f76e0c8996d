if(DIALGYM_NEURAL)
  dialgym_add_benchmark(autoencoders-benchmark autoencoders_benchmark.cpp plain_loop.cpp
                        LIBRARIES autoencoders-encoder dialgym-console torch)
  target_include_directories(autoencoders-benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  add_dependencies(autoencoders-benchmark dialgym-product)
endif()

add_executable(goal-accuracy goal_accuracy.cpp)
target_link_libraries(goal-accuracy PRIVATE dialgym-console)
target_include_directories(goal-accuracy PRIVATE ${PROJECT_SOURCE_DIR}/tests)
dialgym_optimise_lightly(goal-accuracy)
add_dependencies(goal-accuracy neural-tracker slot-filling)
