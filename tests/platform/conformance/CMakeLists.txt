dialgym_add_plugin(broken-on-purpose broken_domain.c broken_learners.c broken_library.c)
