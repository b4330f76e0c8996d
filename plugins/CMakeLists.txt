if(DIALGYM_SANITIZE)
  add_compile_options(-Og)
endif()
dialgym_add_subdirectories()
