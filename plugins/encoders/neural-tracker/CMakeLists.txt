add_library(
  neural-tracker-encoder STATIC
  augmentation.cpp batch_builder.cpp belief_writer.cpp label_table.cpp labels.cpp network.cpp neural_tracker.cpp task_schema.cpp
  turn_reader.cpp)
target_include_directories(neural-tracker-encoder PUBLIC ..)
target_link_libraries(neural-tracker-encoder PUBLIC dialgym-nn history-encoder)

dialgym_add_builtin(neural-tracker encoders plugin.cpp)
target_link_libraries(neural-tracker PRIVATE neural-tracker-encoder)
