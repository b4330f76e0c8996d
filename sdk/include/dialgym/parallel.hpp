// Adding the extension of abi/parallel.h to a learning policy.
//
//   add_parallel_extension<T>(policy<T>(...)), where T has
//     void set_executor(Executor executor) noexcept;
#pragma once

#include <stdexcept>

#include "abi/parallel.h"
#include "policy.hpp"

namespace dialgym {

// Runs parallel loops during `update`. A default-constructed one uses only the calling thread.
class Executor {
 public:
  Executor() = default;
  explicit Executor(dg_executor executor) : executor_(executor) {}

  std::size_t get_thread_count() const { return executor_.thread_count; }

  // Calls body(index) for each index from 0 to count - 1, in any order. If calls throw, it throws one of their
  // messages, as BadInput if that was its type.
  template <std::invocable<std::size_t> Body>
  void parallel_for(std::size_t count, Body body) const {
    if (executor_.thread_count == 1) {
      for (std::size_t index = 0; index < count; ++index) body(index);
      return;
    }
    const auto call = [](void* context, std::size_t index, dg_error* error) {
      return detail::guarded(error, [&] { (*static_cast<const Body*>(context))(index); });
    };
    dg_error error;
    const dg_status status = executor_.parallel_for(executor_.thread_count, count, {&body, call}, &error);
    if (status == DG_BAD_INPUT) throw BadInput("{}", std::string_view(error.message));
    if (status != DG_OK) throw std::runtime_error(error.message);
  }

 private:
  dg_executor executor_{.thread_count = 1, .parallel_for = nullptr};
};

template <std::derived_from<LearningPolicy> T>
Plugin add_parallel_extension(Plugin plugin) {
  static constexpr dg_parallel_functions table{
      .size = sizeof table,
      .set_executor =
          [](dg_agent* agent, dg_executor executor) {
            static_cast<T&>(detail::PolicyHandle::learner(agent)).set_executor(Executor(executor));
          },
  };
  plugin.extensions.push_back({DG_EXTENSION_PARALLEL, &table});
  return plugin;
}

}  // namespace dialgym
