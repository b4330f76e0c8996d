add_library(dialgym-doctor STATIC doctor.cpp libraries.cpp)
target_link_libraries(dialgym-doctor PUBLIC dialgym-console PRIVATE dialgym-data dialgym-suites ${CMAKE_DL_LIBS})
dialgym_optimise_minimally(dialgym-doctor)
