if(NOT DIALGYM_NEURAL)
  return()
endif()

# A library of its own, so that no other source file loads LibTorch's headers.
add_library(q-network STATIC q_network.cpp)
target_link_libraries(q-network PRIVATE dialgym-memory-limit dialgym-nn-libtorch)

add_library(q-learning STATIC config.cpp dqn.cpp hrl.cpp q_learner.cpp replay_format.cpp subtasks.cpp)
target_link_libraries(q-learning PUBLIC dialgym-nn dialgym-rl PRIVATE q-network)

# A library each, so that finding one by its id loads no other.
foreach(id dqn hrl)
  dialgym_add_builtin(${id} policies ${id}_plugin.cpp)
  target_link_libraries(${id} PRIVATE q-learning)
  dialgym_embed_manifest(${id})
endforeach()
