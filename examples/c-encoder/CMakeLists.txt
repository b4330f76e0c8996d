cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(c-encoder LANGUAGES C)

find_package(dialgym CONFIG REQUIRED)

dialgym_add_plugin(confidence confidence.c)

enable_testing()
dialgym_add_check(confidence)
