dialgym_add_test(statistics-test statistics_test.cpp LIBRARIES dialgym-statistics dialgym::sdk)
