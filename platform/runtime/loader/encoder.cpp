#include "encoder.hpp"

#include <dialgym/abi/clean_target.h>
#include <dialgym/detail/spec_abi.hpp>

namespace dialgym::host {

Encoder::Encoder(Plugin source, OptionValues values, const Task& task, std::uint64_t seed)
    : Instance(std::move(source), std::move(values)),
      training_(plugin().extension<dg_encoder_training_functions>(DG_EXTENSION_ENCODER_TRAINING)),
      tracking_(plugin().extension<dg_tracking_functions>(DG_EXTENSION_TRACKING)),
      input_width_(task.spec().observation.width) {
  if (plugin().needs(DG_NEEDS_CLEAN_TARGET)) task.require(DG_EXTENSION_CLEAN_TARGET, plugin().title());
  if (plugin().needs(DG_NEEDS_HEARD_ACTS)) task.require(DG_EXTENSION_HEARD, plugin().title());
  if (tracks()) {
    for (const char* id : {DG_EXTENSION_BELIEF_INPUT, DG_EXTENSION_ACTS}) task.require(id, plugin().title());
  }
  create(task, *task.abi_spec().observation, seed);
  features_ = detail::from_abi(abi_features());
  check_layout(plugin(), features_, task.spec().slots.size());
}

void Encoder::encode(const dg_encoder_batch& batch) const {
  plugin().call(functions().encode, handle(), &batch);
  plugin().require_finite({batch.features, batch.count * features_.width}, "its features");
}

void Encoder::track(const dg_encoder_batch& batch, std::span<float> beliefs) const {
  plugin().call(tracking_->track, handle(), &batch, beliefs.data());
  plugin().require_finite(beliefs, "its beliefs");
}

}  // namespace dialgym::host
