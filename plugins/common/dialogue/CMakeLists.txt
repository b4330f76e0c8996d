find_package(Boost 1.91 CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)

add_library(
  dialgym-dialogue STATIC
  act_text.cpp
  confusion_model.cpp
  error_channel.cpp
  full_acts.cpp
  nbest_input.cpp
  neighbour_table.cpp
  probabilities.cpp
  replay.cpp
  transcript.cpp
  transcript_writer.cpp
  turn_acts.cpp
  turn_pipeline.cpp
  vocabulary.cpp)
# Fused multiply-add would make dialogues differ between machines.
target_compile_options(dialgym-dialogue PRIVATE -ffp-contract=off)
target_include_directories(dialgym-dialogue PUBLIC ..)
target_link_libraries(dialgym-dialogue PUBLIC dialgym::sdk Boost::headers
                      PRIVATE nlohmann_json::nlohmann_json)

add_subdirectory(text)
