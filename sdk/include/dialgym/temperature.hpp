// Adding the extension of abi/temperature.h to a policy that generates. Report an error by throwing.
//
//   add_temperature_extension<T>(generating<T>(...)), where T has
//     std::vector<Sequence> sample_at_temperature(double temperature, std::uint64_t seed, std::size_t count) const;
//     std::vector<dg_likelihood> score_at_temperature(double temperature, std::span<const Sequence> sequences) const;
#pragma once

#include "abi/temperature.h"
#include "generation.hpp"

namespace dialgym {

template <std::derived_from<Policy> T>
Plugin add_temperature_extension(Plugin plugin) {
  static constexpr auto get_policy = [](const dg_agent* agent) -> const T& {
    return static_cast<const T&>(*detail::PolicyHandle::of(agent).policy);
  };
  static constexpr dg_temperature_functions table{
      .size = sizeof table,
      .sample =
          [](const dg_agent* agent, double temperature, std::uint64_t seed, std::size_t count, dg_sequence_sink sink,
             dg_error* error) {
            return detail::guarded(error, [&] {
              for (const Sequence& sequence : get_policy(agent).sample_at_temperature(temperature, seed, count)) {
                sink.add(sink.context, {sequence.size(), sequence.data()});
              }
            });
          },
      .score =
          [](const dg_agent* agent, double temperature, const dg_sequence* sequences, std::size_t count,
             dg_likelihood* likelihoods, dg_error* error) {
            return detail::score({sequences, count}, likelihoods, error, [&](const auto& copies) {
              return get_policy(agent).score_at_temperature(temperature, copies);
            });
          },
  };
  plugin.extensions.push_back({DG_EXTENSION_TEMPERATURE, &table});
  return plugin;
}

}  // namespace dialgym
