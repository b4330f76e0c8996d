add_library(
  travel-rules STATIC
  act_rules.cpp
  belief_tracker.cpp
  corpus.cpp
  corpus_data.cpp
  database.cpp
  demo.cpp
  dialogue.cpp
  dialogue_base.cpp
  goal.cpp
  hard/dialogue.cpp
  hard/expert.cpp
  hard/layout.cpp
  hard/search.cpp
  hard/system.cpp
  hard/tracker.cpp
  layout.cpp
  query.cpp
  search.cpp
  system.cpp
  system_acts.cpp
  task.cpp
  tracker.cpp
  user.cpp)
target_include_directories(travel-rules PUBLIC ..)
target_link_libraries(travel-rules PUBLIC dialgym-dialogue)

add_library(travel-text STATIC text.cpp text_search.cpp)
target_link_libraries(travel-text PUBLIC travel-rules dialgym-dialogue-text)
dialgym_embed_text(travel-text phrasings.json)
dialgym_optimise_lightly(travel-text)

dialgym_add_builtin(travel domains plugin.cpp)
target_link_libraries(travel PRIVATE travel-text)

add_subdirectory(data)
