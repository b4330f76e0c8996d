cmake_minimum_required(VERSION 4.4)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(act-policy LANGUAGES CXX)

find_package(dialgym CONFIG REQUIRED)

dialgym_add_plugin(own-acts policy.cpp trip_listener.cpp trip_scripts.cpp venue_listener.cpp venue_scripts.cpp)
set_target_properties(own-acts PROPERTIES UNITY_BUILD ON)

enable_testing()
dialgym_add_check(own-acts)
