dialgym_add_builtin(oracle domains oracle.cpp)
target_link_libraries(oracle PRIVATE dialgym-memory-limit dialgym-nn Boost::headers)
