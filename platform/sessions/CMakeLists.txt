# What a session does whatever its transport: the server and the Python module both link it.
add_library(dialgym-sessions STATIC attempt_log.cpp attempt_store.cpp catalog.cpp episode_scheduler.cpp info_replies.cpp request.cpp)
target_link_libraries(dialgym-sessions PUBLIC dialgym-console dialgym-text)
dialgym_optimise_lightly(dialgym-sessions)

# The code that runs at every step is fully optimised.
target_sources(dialgym-sessions PRIVATE session_envs.cpp)
set_source_files_properties(session_envs.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)
