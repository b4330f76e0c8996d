add_library(dialgym-statistics STATIC ranking.cpp statistics.cpp)
target_link_libraries(dialgym-statistics PUBLIC dialgym-runtime)

add_library(
  dialgym-reports STATIC
  baseline.cpp entries.cpp escaping.cpp inspect.cpp installed_tasks.cpp leaderboard.cpp leaderboard_scores.cpp page.cpp
  report.cpp report_page.cpp run_collection.cpp run_reader.cpp tables.cpp)
target_link_libraries(dialgym-reports PUBLIC dialgym-suites dialgym-statistics dialgym-text)
dialgym_optimise_lightly(dialgym-reports)
set_source_files_properties(run_reader.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)

# Read when a page is written, not linked in: every run takes a checksum of the executable.
set(assets ${PROJECT_BINARY_DIR}/share/dialgym/pages)
foreach(asset inspect.js page.css page.js report.js)
  configure_file(assets/${asset} ${assets}/${asset} COPYONLY)
endforeach()

find_package(Python QUIET COMPONENTS Interpreter)
find_file(DIALGYM_PLOTLY plotly.min.js HINTS ${Python_SITELIB}/plotly/package_data DOC "plotly.min.js, for the charts")
if(DIALGYM_PLOTLY)
  configure_file(${DIALGYM_PLOTLY} ${assets}/plotly.min.js COPYONLY)
else()
  message(WARNING "`dialgym report` and `dialgym inspect` need plotly.min.js: `pip install plotly`, or set DIALGYM_PLOTLY.")
endif()

install(DIRECTORY ${assets} DESTINATION share/dialgym)
