dialgym_add_test(sorted-test sorted_test.cpp LIBRARIES dialgym-console)
add_dependencies(sorted-test sorted slot-filling)
