dialgym_add_builtin(sorted encoders sorted.cpp)
