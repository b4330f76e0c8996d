add_library(
  multiwoz-rules STATIC
  agenda.cpp
  channel.cpp
  database.cpp
  dialogue.cpp
  evaluator.cpp
  goal.cpp
  lexicalization.cpp
  rule_system.cpp
  schema.cpp
  strict_expert.cpp
  tracker.cpp
  user.cpp
  user_strict.cpp
  values.cpp)
target_include_directories(multiwoz-rules PUBLIC ..)
target_link_libraries(multiwoz-rules PUBLIC dialgym-dialogue)

# Loading, text, and the thin layer between the ABI and the rules.
add_library(
  multiwoz-tasks STATIC
  act_text.cpp
  corpus.cpp
  environment.cpp
  heard_acts.cpp
  layout.cpp
  model.cpp
  task.cpp
  vocabulary.cpp)
target_link_libraries(multiwoz-tasks PUBLIC multiwoz-rules)

# Separate, since it alone needs the JSON library.
add_library(multiwoz-scripts STATIC scripts.cpp)
target_link_libraries(multiwoz-scripts PUBLIC multiwoz-tasks PRIVATE nlohmann_json::nlohmann_json)

add_library(multiwoz-text STATIC text.cpp)
target_link_libraries(multiwoz-text PUBLIC multiwoz-tasks dialgym-dialogue-text)
dialgym_embed_text(multiwoz-text phrasings.json)
dialgym_optimise_lightly(multiwoz-text)

dialgym_add_builtin(multiwoz domains plugin.cpp)
target_link_libraries(multiwoz PRIVATE multiwoz-text)
target_link_libraries(multiwoz PRIVATE multiwoz-scripts)
dialgym_optimise_lightly(multiwoz-tasks multiwoz-scripts multiwoz)

add_subdirectory(data)
