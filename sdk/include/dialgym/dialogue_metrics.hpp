// A domain's further metrics; see abi/dialogue_metrics.h. Define
//
//   std::span<const dg_dialogue_metric> MyEnv::read_metrics();
//
// and export add_dialogue_metrics<MyTask, MyEnv>(domain<MyTask, MyEnv>(...)).
#pragma once

#include <span>

#include "abi/dialogue_metrics.h"
#include "domain.hpp"

namespace dialgym {

template <class Task, class Env>
Plugin add_dialogue_metrics(Plugin plugin) {
  static constexpr dg_dialogue_metrics_functions table{
      sizeof table, [](dg_env* env, const dg_dialogue_metric** metrics, std::size_t* count, dg_error* error) {
        return detail::guarded(error, [&] {
          const std::span<const dg_dialogue_metric> values = detail::DomainAbi<Task, Env>::of(env).env.read_metrics();
          *metrics = values.data();
          *count = values.size();
        });
      }};
  plugin.extensions.push_back({DG_EXTENSION_DIALOGUE_METRICS, &table});
  return plugin;
}

}  // namespace dialgym
