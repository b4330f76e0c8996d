find_package(Boost 1.91 CONFIG REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(SQLiteCpp CONFIG REQUIRED)
# Its package names the deprecated target SQLite::SQLite3.
set_property(TARGET SQLiteCpp PROPERTY INTERFACE_LINK_LIBRARIES SQLite3::SQLite3)

# Fused multiply-add would make dialogues differ between machines.
add_compile_options(-ffp-contract=off)

dialgym_add_subdirectories()
