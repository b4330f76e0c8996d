add_library(lspi-learner STATIC lspi.cpp replay_format.cpp)
target_link_libraries(lspi-learner PUBLIC linear-values)

dialgym_add_builtin(lspi policies plugin.cpp)
target_link_libraries(lspi PRIVATE lspi-learner)
