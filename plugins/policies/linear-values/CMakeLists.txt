find_package(Eigen3 5 CONFIG REQUIRED)

add_library(linear-values STATIC action_regressions.cpp action_values.cpp feature_basis.cpp)
target_include_directories(linear-values PUBLIC ..)
target_link_libraries(linear-values PUBLIC dialgym-rl Eigen3::Eigen PRIVATE dialgym-memory-limit)
