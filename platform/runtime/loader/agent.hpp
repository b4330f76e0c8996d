#pragma once

#include <dialgym/abi/learning.h>

#include "instance.hpp"

namespace dialgym::host {

// A policy made for one task and one layout of features. Threads may share its const members.
class Agent : public Instance<dg_agent, dg_agent_functions> {
 public:
  // Throws BadInput if the task lacks what the plugin needs. `features` must outlive it.
  Agent(Plugin source, OptionValues values, const Task& task, const dg_layout& features, std::uint64_t seed);

  bool reads_features() const { return !plugin().needs(DG_IGNORES_FEATURES); }
  void act(const dg_agent_batch& batch) const { plugin().call(functions().act, handle(), &batch); }

  bool learns() const { return learning_ != nullptr; }
  std::size_t dialogues_per_update() const;
  bool pretrains() const { return learns() && plugin().extension<void>(DG_EXTENSION_PRETRAINING) != nullptr; }
  // Does nothing unless it pretrains.
  std::vector<MetricValues> pretrain(const dg_corpus& corpus);
  void observe(const dg_dialogues& dialogues) { plugin().call(learning_->observe, handle(), &dialogues); }
  MetricValues update() { return call_with_metrics(learning_->update); }
  void forget() { plugin().call(learning_->forget, handle()); }
  std::string save() const { return save_state(learning_); }
  void load(std::string_view bytes) { load_state(learning_, bytes); }

 private:
  const dg_learning_functions* learning_;
};

}  // namespace dialgym::host
