if(NOT DIALGYM_NEURAL)
  return()
endif()

add_library(autoencoders-core STATIC config.cpp training_set.cpp)
target_link_libraries(autoencoders-core PUBLIC dialgym-nn PRIVATE dialgym-memory-limit)

# Only this file loads Eigen's headers.
add_library(autoencoders-kernels STATIC cpu_kernels.cpp)
target_link_libraries(autoencoders-kernels PRIVATE dialgym-nn Eigen3::Eigen xsimd)

# Only these files load LibTorch's headers.
add_library(autoencoders-model STATIC losses.cpp model.cpp network.cpp)
target_link_libraries(autoencoders-model PUBLIC autoencoders-core PRIVATE autoencoders-kernels dialgym-nn-libtorch)

add_library(autoencoders-encoder STATIC autoencoder.cpp)
target_link_libraries(autoencoders-encoder PUBLIC autoencoders-model)

dialgym_add_builtin(autoencoders encoders plugin.cpp)
target_link_libraries(autoencoders PRIVATE autoencoders-encoder)
dialgym_embed_manifest(autoencoders)
