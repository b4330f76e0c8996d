if(NOT DIALGYM_NEURAL)
  return()
endif()

add_library(cas-gan-core STATIC config.cpp feature_summary.cpp graph.cpp memory_estimate.cpp rollouts.cpp
                                vocabulary.cpp)
target_include_directories(cas-gan-core PUBLIC ..)
target_link_libraries(cas-gan-core PUBLIC dialgym-nn PRIVATE dialgym-memory-limit)

# Only these files load LibTorch's headers.
add_library(cas-gan-training STATIC actor.cpp adversary.cpp cas_gan.cpp corpus_training.cpp discriminator.cpp
                                    generator.cpp policy_gradient.cpp)
target_link_libraries(cas-gan-training PUBLIC cas-gan-core dialgym-rl PRIVATE dialgym-nn-libtorch)

dialgym_add_builtin(cas-gan policies plugin.cpp)
target_link_libraries(cas-gan PRIVATE cas-gan-training)
dialgym_embed_manifest(cas-gan)
