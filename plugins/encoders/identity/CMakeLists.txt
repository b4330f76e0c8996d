dialgym_add_builtin(identity encoders identity.cpp)
