# Small networks on Eigen and xsimd: #include "nn/mlp.hpp".
find_package(Eigen3 5 CONFIG REQUIRED)
find_package(xsimd 14 CONFIG REQUIRED)

add_library(dialgym-nn STATIC adamw.cpp averaged_weights.cpp belief_view.cpp block_linear.cpp gru.cpp language_model.cpp
                              linear.cpp matmul_avx512.cpp mlp.cpp simd_kernels.cpp softmax.cpp)
target_include_directories(dialgym-nn PUBLIC ..)
target_link_libraries(dialgym-nn PUBLIC dialgym::sdk PRIVATE Eigen3::Eigen xsimd)

# The language model must round identically on every processor, so its fused multiply-adds are all explicit.
set_source_files_properties(
  language_model.cpp matmul_avx512.cpp simd_kernels.cpp softmax.cpp
  PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
set_property(SOURCE matmul_avx512.cpp APPEND PROPERTY COMPILE_OPTIONS -mavx512f)
# With errno, std::sqrt is not vectorised.
set_source_files_properties(adamw.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno SKIP_PRECOMPILE_HEADERS ON)

# The modules that need autograd: #include "nn/libtorch/mlp.hpp". Link it PRIVATE where possible, because every source
# file of a target that sees LibTorch loads its precompiled header.
if(DIALGYM_NEURAL)
  add_library(dialgym-nn-libtorch STATIC libtorch/adam.cpp libtorch/backend.cpp libtorch/mlp.cpp)
  target_link_libraries(dialgym-nn-libtorch PUBLIC dialgym-nn torch)
endif()
