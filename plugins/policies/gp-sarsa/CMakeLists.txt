find_package(Boost 1.91 CONFIG REQUIRED)

add_library(gp-sarsa-learner STATIC gp_sarsa.cpp kernel.cpp)
target_link_libraries(gp-sarsa-learner PUBLIC linear-values PRIVATE Boost::headers)

dialgym_add_builtin(gp-sarsa policies plugin.cpp)
target_link_libraries(gp-sarsa PRIVATE gp-sarsa-learner)
