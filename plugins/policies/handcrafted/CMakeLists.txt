dialgym_add_builtin(handcrafted policies handcrafted.cpp)
