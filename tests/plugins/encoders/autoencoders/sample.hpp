// Real turns of a task, and autoencoders to train on them, for the tests and the benchmark.
#pragma once

#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include <dialgym/abi/clean_target.h>

#include "platform/console/installation.hpp"
#include "platform/runtime/env/environment.hpp"
#include "plugins/encoders/autoencoders/autoencoder.hpp"

namespace dialgym::autoencoders {

using Row = std::vector<float>;
using Options = std::map<std::string, std::string>;

class SparseStore {
 public:
  void add(std::span<const float> row) {
    for (const auto [column, value] : std::views::enumerate(row)) {
      if (value == 0) continue;
      columns_.push_back(static_cast<std::int32_t>(column));
      values_.push_back(value);
    }
    offsets_.push_back(values_.size());
  }
  SparseRows rows() const { return {{offsets_.data(), columns_.data(), values_.data()}}; }

 private:
  std::vector<std::size_t> offsets_{0};
  std::vector<std::int32_t> columns_;
  std::vector<float> values_;
};

// The expert's dialogues, with random actions mixed in, as under exploration.
class TurnDataset {
 public:
  TurnDataset(const std::string& task_id, std::size_t turn_count, std::uint64_t seed)
      : task_(registry_.find_domain(task_id), task_id) {
    host::Environment environment(task_);
    Random random(seed);
    while (observations.size() < turn_count) {
      for (environment.reset(random()); environment.running();) {
        observations.emplace_back(std::from_range, environment.observation());
        const auto action = static_cast<std::int32_t>(random.below(environment.mask().size()));
        environment.step(random.chance(0.5) && environment.accepts(action) ? action : DG_ACTION_EXPERT);
      }
      const std::size_t width = task_.spec().observation.width;
      Row targets(environment.script().actions.size() * width);
      task_.plugin().call(task_.plugin().extension<dg_clean_target_functions>(DG_EXTENSION_CLEAN_TARGET)->write,
                          task_.handle(), host::to_abi(environment.script()), targets.data());
      for (const auto target : std::views::chunk(targets, static_cast<std::ptrdiff_t>(width))) {
        clean_targets.emplace_back(std::from_range, target);
      }
    }
    observations.resize(turn_count);
    clean_targets.resize(turn_count);
    for (const Row& row : observations) sparse_observations_.add(row);
    for (const Row& row : clean_targets) sparse_clean_targets_.add(row);
  }

  TrainingTurns turns(std::size_t first_new, std::size_t count) const {
    return {count, first_new, {}, sparse_observations_.rows(), sparse_clean_targets_.rows()};
  }
  TrainingTurns turns() const { return turns(0, observations.size()); }

  // An Autoencoder or its Config, with options as a user would set them.
  template <class T = Autoencoder>
  std::unique_ptr<T> create(const std::string& id, const Options& options = {}, std::uint64_t seed = 1) {
    host::Overrides overrides;
    for (const auto& [key, value] : options) overrides["encoder." + key] = value;
    const host::OptionValues values(registry_.find(DG_PLUGIN_ENCODER, id), overrides);
    const std::vector<dg_setting> settings = values.settings();
    return std::make_unique<T>(
        Setup{id, Settings({settings.size(), settings.data()}), task_.spec(), task_.spec().observation, seed});
  }

  std::vector<Row> observations;
  std::vector<Row> clean_targets;

 private:
  host::Registry registry_ = host::open_registry();
  host::Task task_;
  SparseStore sparse_observations_;
  SparseStore sparse_clean_targets_;
};

// The features of `count` contiguous rows.
inline Row encode(const Autoencoder& encoder, std::span<const float> rows, std::size_t count = 1) {
  const std::size_t width = encoder.features().width;
  Row features(count * width);
  encoder.encode({.count = count,
                  .observations = Rows<const float>(rows.data(), count, rows.size() / count),
                  .features = Rows<float>(features.data(), count, width)});
  return features;
}

inline Row compute_view(const Autoencoder& encoder, const Row& belief, const Row& sort_keys) {
  Row view(encoder.view().width());
  encoder.view().write(belief, sort_keys, view);
  return view;
}

inline double compute_squared_distance(const Row& first, const Row& second) {
  double sum = 0;
  for (const auto [one, other] : std::views::zip(first, second)) sum += (one - other) * (one - other);
  return sum;
}

// The mean squared distance from each observation's reconstruction to its target.
inline double compute_reconstruction_error(const Autoencoder& encoder, const std::vector<Row>& observations,
                                           const std::vector<Row>& targets) {
  const nn::Mlp decoder = encoder.freeze_decoder();
  Row reconstruction(encoder.view().width());
  double sum = 0;
  for (const auto& [observation, target] : std::views::zip(observations, targets)) {
    decoder.forward(encode(encoder, observation), reconstruction);
    sum += compute_squared_distance(reconstruction, compute_view(encoder, target, observation));
  }
  return sum / static_cast<double>(observations.size());
}

}  // namespace dialgym::autoencoders
