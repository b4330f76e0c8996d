find_package(simdjson 4.6 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_library(dialgym-replay STATIC live_dialogue.cpp recording.cpp replay_session.cpp terminal.cpp
                                  transcript_replayer.cpp typed_nbest.cpp)
target_link_libraries(dialgym-replay PUBLIC dialgym-console PRIVATE simdjson::simdjson ZLIB::ZLIB)
