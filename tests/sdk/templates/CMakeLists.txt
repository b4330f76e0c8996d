# The starters of `dialgym new`, as they stand.
foreach(kind domain encoder policy)
  dialgym_add_plugin(starter-${kind} ${PROJECT_SOURCE_DIR}/sdk/templates/${kind}.cpp)
  dialgym_add_check(starter-${kind})
endforeach()
