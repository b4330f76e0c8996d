dialgym_add_builtin(fixed-order policies fixed_order.cpp)
