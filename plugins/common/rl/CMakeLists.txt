# What the learning policies share: #include "rl/replay_buffer.hpp".
add_library(dialgym-rl STATIC action_selection.cpp policy_gradient.cpp warm_up.cpp)
target_include_directories(dialgym-rl PUBLIC ..)
target_link_libraries(dialgym-rl PUBLIC dialgym::sdk)
