cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(pca-encoder LANGUAGES CXX)

find_package(dialgym CONFIG REQUIRED)
find_package(Eigen3 5 CONFIG REQUIRED)

dialgym_add_plugin(pca pca.cpp)
target_link_libraries(pca PRIVATE Eigen3::Eigen)

enable_testing()
dialgym_add_check(pca)
