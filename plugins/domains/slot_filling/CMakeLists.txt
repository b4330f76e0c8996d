add_library(
  slot-filling-rules STATIC
  act_rules.cpp
  catalog.cpp
  database.cpp
  database_file.cpp
  demo.cpp
  dialogue.cpp
  domain.cpp
  domain_data.cpp
  expert.cpp
  goal.cpp
  layout.cpp
  ontology_file.cpp
  system.cpp
  task.cpp
  tracker.cpp
  user.cpp
  user_inform.cpp)
target_include_directories(slot-filling-rules PUBLIC ..)
# The one file that uses nlohmann/json is slow to compile at -O3.
target_link_libraries(slot-filling-rules PUBLIC dialgym-dialogue
                      PRIVATE nlohmann_json::nlohmann_json SQLiteCpp)
set_source_files_properties(ontology_file.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>
                                                         SKIP_PRECOMPILE_HEADERS ON)

add_library(slot-filling-text STATIC text.cpp text_phrasings.cpp)
target_link_libraries(slot-filling-text PUBLIC slot-filling-rules dialgym-dialogue-text)
dialgym_embed_text(slot-filling-text phrasings.json)
dialgym_optimise_lightly(slot-filling-text)

dialgym_add_builtin(slot-filling domains plugin.cpp)
target_link_libraries(slot-filling PRIVATE slot-filling-text)

add_subdirectory(data)
