// Adding the extensions of abi/generation.h to a plugin. Report an error by throwing.
//
//   generating<T>(policy<T>({...})), where T has
//     const dg_generator& generator() const;
//     std::vector<Sequence> sample(std::size_t stage, std::uint64_t seed, std::size_t count) const;
//     std::vector<dg_likelihood> score(std::size_t stage, std::span<const Sequence> sequences) const;
//
//   scoring<Task, Env>(domain<Task, Env>({...})), where Task has
//     std::vector<dg_likelihood> score(std::span<const Sequence> sequences) const;
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "abi/generation.h"
#include "domain.hpp"
#include "policy.hpp"
#include "sequence.hpp"

namespace dialgym {
namespace detail {

dg_status score(std::span<const dg_sequence> sequences, dg_likelihood* out, dg_error* error, const auto& scorer) {
  return guarded(error, [&] {
    std::vector<Sequence> copies;
    for (const auto [length, tokens] : sequences) copies.emplace_back(tokens, tokens + length);
    const std::vector<dg_likelihood> likelihoods = scorer(copies);
    if (likelihoods.size() != sequences.size()) throw std::logic_error("score must give one likelihood a sequence");
    std::ranges::copy(likelihoods, out);
  });
}

}  // namespace detail

template <std::derived_from<Policy> T>
Plugin generating(Plugin plugin) {
  static constexpr auto of = [](const dg_agent* agent) -> const T& {
    return static_cast<const T&>(*detail::PolicyHandle::of(agent).policy);
  };
  static constexpr dg_generation_functions table{
      .size = sizeof table,
      .describe = [](const dg_agent* agent) { return &of(agent).generator(); },
      .sample =
          [](const dg_agent* agent, std::size_t stage, std::uint64_t seed, std::size_t count, dg_sequence_sink sink,
             dg_error* error) {
            return detail::guarded(error, [&] {
              for (const Sequence& sequence : of(agent).sample(stage, seed, count)) {
                sink.add(sink.context, {sequence.size(), sequence.data()});
              }
            });
          },
      .score =
          [](const dg_agent* agent, std::size_t stage, const dg_sequence* sequences, std::size_t count,
             dg_likelihood* likelihoods, dg_error* error) {
            return detail::score({sequences, count}, likelihoods, error,
                                 [&](const auto& copies) { return of(agent).score(stage, copies); });
          },
  };
  plugin.extensions.push_back({DG_EXTENSION_GENERATION, &table});
  return plugin;
}

template <class Task, class Env>
Plugin scoring(Plugin plugin) {
  static constexpr dg_likelihood_functions table{
      sizeof table, [](const dg_task* task, const dg_sequence* sequences, std::size_t count, dg_likelihood* likelihoods,
                       dg_error* error) {
        return detail::score({sequences, count}, likelihoods, error, [&](const auto& copies) {
          return detail::DomainAbi<Task, Env>::of(task).task.score(copies);
        });
      }};
  plugin.extensions.push_back({DG_EXTENSION_LIKELIHOOD, &table});
  return plugin;
}

}  // namespace dialgym
