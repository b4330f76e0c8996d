dialgym_add_plugin(echo-data echo_data.c)
set_target_properties(echo-data PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mocks/echo/data)
