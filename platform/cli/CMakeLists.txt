find_package(CLI11 2.7 CONFIG REQUIRED)

# The commands are a library, which `python -m dialgym` runs too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(dialgym-cli STATIC ${sources})
set_target_properties(dialgym-cli PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# CLI11's body is compiled once, in cli11.cpp, not in every command.
target_compile_definitions(CLI11::CLI11 INTERFACE CLI11_COMPILE)
target_link_libraries(dialgym-cli PRIVATE dialgym-conformance dialgym-doctor)
target_link_libraries(dialgym-cli PRIVATE CLI11::CLI11 dialgym-data dialgym-console dialgym-replay)
target_link_libraries(dialgym-cli PRIVATE dialgym-generation)
target_link_libraries(dialgym-cli PRIVATE dialgym-reports dialgym-tuning)
target_link_libraries(dialgym-cli PRIVATE dialgym-server)

add_executable(dialgym main.cpp)
target_link_libraries(dialgym PRIVATE dialgym-cli dialgym-console)
add_dependencies(dialgym-product dialgym)
dialgym_optimise_minimally(dialgym dialgym-cli)
target_link_options(dialgym PRIVATE LINKER:--build-id)  # Results record it.
