// Fitted Q-iteration on replayed dialogues, with a network whose weights all slots share.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include <dialgym/parallel.hpp>
#include <dialgym/policy.hpp>

#include "network.hpp"
#include "nn/averaged_weights.hpp"
#include "replay_format.hpp"
#include "slot_view.hpp"
#include "targets.hpp"

namespace dialgym::slot_shared {

class SlotShared final : public LearningPolicy {
 public:
  static About about();
  explicit SlotShared(const Setup& setup);

  void act(const PolicyBatch& batch) const override;

  std::size_t dialogues_per_update() const override { return config_.update_every; }
  void observe(const Dialogues& dialogues) override;
  void update(Metrics metrics) override;
  void forget() override;
  void save(Writer& writer) const override;
  void load(Reader& reader) override;
  // An update uses at most one thread for each member.
  void set_executor(Executor executor) noexcept { executor_ = executor; }

  // The value of each of the task's actions, in the units of its rewards.
  std::vector<float> get_q_values(std::span<const float> features, std::span<const std::uint8_t> mask) const;

 private:
  struct Config {
    explicit Config(const Settings& settings);

    std::size_t update_every, members, slot_units, context_units, capacity;
    double samples, rate, weight_decay, discount, lambda, gap, warm_up, temperature, recency;
  };

  // One thread's buffers in an update.
  struct Worker {
    Worker(const Shape& shape, const Config& config) : network(shape, config.slot_units, config.context_units) {}

    Network network;
    std::vector<State> states;
    std::vector<float> values, gradient;
  };

  // The ensemble's mean, for every action of every state.
  void evaluate(Network& network, std::span<const State> states, std::vector<float>& values) const;
  // Decays from 1 toward 0 over the warm-up.
  double get_warm_up_decay() const;
  std::size_t get_worker_count() const { return std::min(executor_.get_thread_count(), members_.size()); }
  // Writes the states of `episodes` from `state_data` on, and returns a sample for each.
  std::vector<Sample> compute_samples(std::span<const Episode* const> episodes, const TargetOptions& options,
                                      float* state_data, Worker& worker) const;
  std::vector<Sample> sample_replay(std::size_t count, Random& random);
  // Trains member i on the first `batch_count` batches of member_samples[i]. Returns the batches' losses, by member.
  std::vector<float> train_members(std::span<const std::vector<Sample>> member_samples, std::size_t batch_count,
                                   const nn::AdamWOptions& optimiser_options, double averaging_rate);

  Config config_;
  std::uint64_t seed_;
  float max_turns_;
  SlotView view_;
  Executor executor_;
  std::deque<Worker> workers_;         // At least one.
  std::vector<float> sampled_states_;  // The states that an update's samples point into.

  std::vector<nn::AveragedWeights> members_;
  ReplayBuffer replay_buffer_;
  std::uint64_t episode_count_ = 0;
  std::uint64_t new_episode_count_ = 0;
  float reward_scale_ = 0;
};

}  // namespace dialgym::slot_shared
