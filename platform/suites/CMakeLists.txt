find_package(Boost 1.91 CONFIG REQUIRED COMPONENTS process)

add_library(dialgym-suites STATIC bench.cpp grid.cpp processes.cpp slurm.cpp slurm_client.cpp slurm_files.cpp suite.cpp)
target_link_libraries(dialgym-suites PUBLIC dialgym-console PRIVATE Boost::process)
dialgym_optimise_minimally(dialgym-suites)
