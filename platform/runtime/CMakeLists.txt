find_package(TBB 2023 CONFIG REQUIRED)
find_package(tomlplusplus 3.3 CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

# The code that runs at every step is fully optimised.
file(GLOB step_sources CONFIGURE_DEPENDS env/*.cpp)
foreach(name action_source batch_encoder chosen_actions inference_pipeline rollout_collector sparse_matrix trajectory_buffer)
  list(APPEND step_sources ${CMAKE_CURRENT_SOURCE_DIR}/training/${name}.cpp)
endforeach()
list(APPEND step_sources ${CMAKE_CURRENT_SOURCE_DIR}/loader/plugin.cpp)
add_library(dialgym-runtime-steps OBJECT ${step_sources})
target_include_directories(dialgym-runtime-steps PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dialgym-runtime-steps PRIVATE dialgym::sdk nlohmann_json::nlohmann_json)

# libdialgym.a
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(REMOVE_ITEM sources ${step_sources})
add_library(dialgym-runtime STATIC ${sources} $<TARGET_OBJECTS:dialgym-runtime-steps>)
set_target_properties(dialgym-runtime PROPERTIES OUTPUT_NAME dialgym)
target_include_directories(dialgym-runtime PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(dialgym-runtime PRIVATE BOOST_DLL_USE_STD_FS DIALGYM_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  dialgym-runtime
  PUBLIC dialgym::sdk nlohmann_json::nlohmann_json Boost::headers
  PRIVATE PkgConfig::sodium TBB::tbb tomlplusplus::tomlplusplus ZLIB::ZLIB ${CMAKE_DL_LIBS})
dialgym_optimise_lightly(dialgym-runtime)
set_source_files_properties(support/json.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2> SKIP_PRECOMPILE_HEADERS ON)

if(DIALGYM_SANITIZE STREQUAL thread)
  # oneTBB's inline code synchronises through its uninstrumented library, so this file annotates its loops instead.
  set_source_files_properties(support/parallel.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
                              COMPILE_DEFINITIONS DIALGYM_THREAD_SANITIZER SKIP_PRECOMPILE_HEADERS ON)
endif()
