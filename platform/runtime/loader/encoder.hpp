#pragma once

#include <dialgym/abi/encoder_training.h>
#include <dialgym/abi/tracking.h>

#include "instance.hpp"

namespace dialgym::host {

// An encoder made for one task. Threads may share its const members.
class Encoder : public Instance<dg_encoder, dg_encoder_functions> {
 public:
  // Throws BadInput if the task lacks what the plugin needs.
  Encoder(Plugin source, OptionValues values, const Task& task, std::uint64_t seed);

  const Layout& features() const { return features_; }
  const dg_layout& abi_features() const { return *functions().features(handle()); }
  std::size_t input_width() const { return input_width_; }
  void encode(const dg_encoder_batch& batch) const;

  // Whether it replaces the task's belief tracker.
  bool tracks() const { return tracking_ != nullptr; }
  void track(const dg_encoder_batch& batch, std::span<float> beliefs) const;

  bool trains() const { return training_ != nullptr; }
  // 0 if it will not train again.
  std::size_t turns_until_update() const { return trains() ? training_->turns_until_update(handle()) : 0; }
  MetricValues train(const dg_training_turns& turns) { return call_with_metrics(training_->train, &turns); }
  std::string save() const { return save_state(training_); }
  void load(std::string_view bytes) { load_state(training_, bytes); }

 private:
  const dg_encoder_training_functions* training_;
  const dg_tracking_functions* tracking_;
  std::size_t input_width_;
  Layout features_;
};

}  // namespace dialgym::host
