add_executable(dialgym-write-manifest EXCLUDE_FROM_ALL write_manifest.c)
set_target_properties(dialgym-write-manifest PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(dialgym-write-manifest PRIVATE dialgym::sdk ${CMAKE_DL_LIBS})

# For a library of encoders or policies that is slow to load. After each link, copies the ids and summaries of its
# descriptors into an ELF section, which platform/runtime/loader/manifest.cpp reads without loading the library.
function(dialgym_embed_manifest target)
  set(manifest ${CMAKE_CURRENT_BINARY_DIR}/${target}.manifest)
  add_custom_command(
    TARGET ${target} POST_BUILD VERBATIM
    COMMAND dialgym-write-manifest $<TARGET_FILE:${target}> ${manifest}
    COMMAND ${CMAKE_OBJCOPY} --add-section .dialgym.manifest=${manifest} $<TARGET_FILE:${target}>)
endfunction()
