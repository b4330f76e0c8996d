add_library(ppo-learner STATIC cloning.cpp config.cpp distribution.cpp network.cpp ppo.cpp rollout_buffer.cpp
                              shared_head.cpp subtask_view.cpp)
target_link_libraries(ppo-learner PUBLIC dialgym-nn dialgym-rl Eigen3::Eigen PRIVATE dialgym-memory-limit)

dialgym_add_builtin(ppo policies plugin.cpp)
target_link_libraries(ppo PRIVATE ppo-learner)
