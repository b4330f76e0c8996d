dialgym_add_test(dialogue-test act_text_test.cpp neighbour_table_test.cpp LIBRARIES dialgym-dialogue)
