dialgym_add_benchmark(slot-filling-benchmark slot_filling_benchmark.cpp LIBRARIES domain-files ${CMAKE_DL_LIBS})
target_compile_definitions(slot-filling-benchmark PRIVATE PLUGIN_PATH="$<TARGET_FILE:slot-filling>")
add_dependencies(slot-filling-benchmark slot-filling)

dialgym_add_benchmark(vector-env-benchmark vector_env_benchmark.cpp LIBRARIES dialgym-console)
add_dependencies(vector-env-benchmark slot-filling)

dialgym_add_benchmark(text-benchmark text_benchmark.cpp LIBRARIES dialgym-sessions)
dialgym_optimise_lightly(text-benchmark)
add_dependencies(text-benchmark slot-filling travel multiwoz)

dialgym_add_benchmark(travel-benchmark travel_benchmark.cpp LIBRARIES dialgym::sdk ${CMAKE_DL_LIBS})
target_compile_definitions(travel-benchmark PRIVATE PLUGIN_PATH="$<TARGET_FILE:travel>"
                                                    BASELINE_PATH="$<TARGET_FILE:slot-filling>")
add_dependencies(travel-benchmark travel slot-filling)

dialgym_add_benchmark(multiwoz-benchmark multiwoz_benchmark.cpp LIBRARIES dialgym::sdk multiwoz-data-directory
                      ${CMAKE_DL_LIBS})
target_compile_definitions(multiwoz-benchmark PRIVATE PLUGIN_PATH="$<TARGET_FILE:multiwoz>")
add_dependencies(multiwoz-benchmark multiwoz)

dialgym_add_benchmark(fixed-order-search fixed_order_search.cpp LIBRARIES travel-rules)
target_include_directories(fixed-order-search PRIVATE ${PROJECT_SOURCE_DIR})  # The host's seeds, and the policy's order.
