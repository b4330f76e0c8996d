find_package(CURL 8 REQUIRED)
find_package(LibArchive 3.8 REQUIRED)
find_package(nlohmann_json 3.12 CONFIG REQUIRED)
find_package(simdjson 4.6 CONFIG REQUIRED)

add_library(data-support STATIC download.cpp host.cpp json_parsing.cpp remote_files.cpp)
target_include_directories(data-support PUBLIC ..)
target_link_libraries(
  data-support
  PUBLIC dialgym::sdk nlohmann_json::nlohmann_json simdjson::simdjson
  PRIVATE CURL::libcurl ${CMAKE_DL_LIBS})

# Separate, so that only the data libraries that read archives load libarchive.
add_library(data-zip STATIC zip_archive.cpp)
target_link_libraries(data-zip PRIVATE dialgym::sdk LibArchive::LibArchive)
dialgym_optimise_lightly(data-support data-zip)

# dialgym_add_data_library(NAME SOURCES...): a built-in library of abi/data.h.
function(dialgym_add_data_library name)
  dialgym_add_builtin(${name} data ${ARGN})
  target_link_libraries(${name} PRIVATE data-support)
  # With equal compile options, they share a precompiled header.
  get_target_property(options data-support COMPILE_OPTIONS)
  set_property(TARGET ${name} PROPERTY COMPILE_OPTIONS ${options})
endfunction()
