find_package(ICU 78 REQUIRED COMPONENTS uc)

dialgym_add_data_library(
  slot-filling-data
  column_roles.cpp
  columns.cpp
  csv_reader.cpp
  data_sets.cpp
  domain_writer.cpp
  json_reader.cpp
  list_cells.cpp
  missing_values.cpp
  numeric_cells.cpp
  ranges.cpp
  sqlite_reader.cpp
  table.cpp
  table_file.cpp
  unicode.cpp)
target_compile_definitions(slot-filling-data PRIVATE BOOST_PARSER_DISABLE_TRACE)
target_link_libraries(slot-filling-data PRIVATE Boost::headers ICU::uc SQLiteCpp)
