# The host's side of abi/text.h: tool calls as JSON, and the limits of a turn.
add_library(dialgym-text STATIC text_dialogue.cpp text_interface.cpp text_replay.cpp tool_json.cpp)
target_link_libraries(dialgym-text PUBLIC dialgym-runtime)
dialgym_optimise_lightly(dialgym-text)
