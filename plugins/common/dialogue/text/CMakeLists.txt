# What the domains' text modes share: phrasings, the rendering of user acts, and search results.
add_library(dialgym-dialogue-text STATIC phrasebook.cpp phrasings_file.cpp tools.cpp turn_renderer.cpp)
target_link_libraries(dialgym-dialogue-text PUBLIC dialgym-dialogue PRIVATE nlohmann_json::nlohmann_json)
dialgym_optimise_lightly(dialgym-dialogue-text)
# The code that runs at every step is fully optimised.
set_source_files_properties(turn_renderer.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)

# dialgym_embed_text(TARGET FILE): makes FILE.inc, in which the text of FILE is a string literal.
function(dialgym_embed_text target file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${file}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

dialgym_embed_text(dialgym-dialogue-text common_phrasings.json)
