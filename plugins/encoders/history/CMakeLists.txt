add_library(history-encoder STATIC features.cpp memory.cpp structure.cpp)
target_include_directories(history-encoder PUBLIC ..)
target_link_libraries(history-encoder PUBLIC dialgym::sdk)

dialgym_add_builtin(history encoders history.cpp)
target_link_libraries(history PRIVATE history-encoder)
