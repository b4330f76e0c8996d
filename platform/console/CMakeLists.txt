find_package(indicators 2.3 CONFIG REQUIRED)

add_library(dialgym-console STATIC console.cpp goal_text.cpp installation.cpp progress.cpp run_progress.cpp summary.cpp)
target_link_libraries(dialgym-console PUBLIC dialgym-runtime PRIVATE indicators::indicators)
dialgym_optimise_lightly(dialgym-console)
