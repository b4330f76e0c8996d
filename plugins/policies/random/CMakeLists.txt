dialgym_add_builtin(random policies random.cpp)
