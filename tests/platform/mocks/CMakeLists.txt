# Each in a directory of its own under build/mocks, so that a test can put just that one on the plugin path.
function(add_mock directory name source)
  dialgym_add_plugin(mock-${directory} ${source})
  dialgym_optimise_lightly(mock-${directory})
  set_target_properties(mock-${directory} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY
                                                                      ${PROJECT_BINARY_DIR}/mocks/${directory})
endfunction()

add_mock(plugins mocks mocks.cpp)
add_mock(pretrained pretrained pretrained.cpp)
add_mock(actions actions actions.cpp)
add_mock(text parrot text.cpp)
add_mock(tracking tracking tracking.cpp)
add_mock(replay-only replay-only replay_only.cpp)
add_mock(noise demo noisy_clean_target.c)
target_compile_definitions(mock-noise PRIVATE _POSIX_C_SOURCE=200809L)
add_mock(future future future_abi.c)

add_library(failing-disk MODULE failing_disk.c)
target_compile_definitions(failing-disk PRIVATE _POSIX_C_SOURCE=200809L)
set_target_properties(failing-disk PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/mocks)
