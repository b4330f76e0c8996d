# Sets DIALGYM_NEURAL, which says whether the plugins on LibTorch, their tests and their benchmarks are built.

set(DIALGYM_NEURAL OFF)
if(DIALGYM_SANITIZE)
  message(STATUS "Skipping the neural plugins and their tests: LibTorch is not built for sanitizers")
  return()
endif()

# Its profiler is inside libtorch_cpu here, and TorchConfig.cmake warns unless it is told so.
set(kineto_LIBRARY torch_cpu)
find_package(Torch 2.14 CONFIG QUIET)
if(Torch_FOUND)
  set(DIALGYM_NEURAL ON)
  target_compile_definitions(torch INTERFACE AT_PER_OPERATOR_HEADERS)
else()
  message(STATUS "Skipping the neural plugins and their tests: LibTorch 2.14 or later was not found")
endif()
