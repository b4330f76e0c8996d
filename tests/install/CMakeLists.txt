# A test builds it with Clang. This target only gives the linter a compile command.
dialgym_add_plugin(thrower EXCLUDE_FROM_ALL thrower.cpp)
