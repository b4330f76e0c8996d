find_package(Eigen3 5 CONFIG REQUIRED)
find_package(xsimd 14 CONFIG REQUIRED)

add_library(slot-shared-learner STATIC network.cpp replay_format.cpp slot_shared.cpp slot_view.cpp sparse_kernels.cpp
                                       targets.cpp)
target_include_directories(slot-shared-learner PUBLIC ..)
target_link_libraries(slot-shared-learner PUBLIC dialgym-nn dialgym-rl PRIVATE dialgym-memory-limit Eigen3::Eigen xsimd)

dialgym_add_builtin(slot-shared policies plugin.cpp)
target_link_libraries(slot-shared PRIVATE slot-shared-learner)
