#include "batch_encoder.hpp"

namespace dialgym::host {

BatchEncoder::BatchEncoder(const Encoder& encoder, std::size_t env_count)
    : encoder_(&encoder),
      needs_heard_acts_(encoder.plugin().needs(DG_NEEDS_HEARD_ACTS)),
      memory_(env_count, encoder.memory_width()),
      observations_(env_count * encoder.input_width()),
      features_(env_count * encoder.features().width) {}

void BatchEncoder::add(std::size_t env_index, EnvInstance& instance, View view) {
  if (encoder_->tracks()) tracked_turns_.push_back({&instance, view.mask});
  const auto heard = needs_heard_acts_ ? instance.heard() : std::span<const dg_heard_item>();
  std::ranges::copy(view.observation, add(env_index, instance.previous_action(), heard).begin());
}

std::span<float> BatchEncoder::add(std::size_t env_index, std::int32_t previous_action,
                                   std::span<const dg_heard_item> heard) {
  const std::size_t width = encoder_->input_width();
  env_indexes_.push_back(env_index);
  previous_actions_.push_back(previous_action);
  if (needs_heard_acts_) heard_.add(heard);
  return std::span(observations_).subspan((env_indexes_.size() - 1) * width, width);
}

void BatchEncoder::supply_beliefs(dg_encoder_batch batch) {
  const std::size_t width = encoder_->input_width();
  beliefs_.assign(batch.observations, batch.observations + (batch.count * width));
  batch.features = nullptr;
  encoder_->track(batch, beliefs_);
  for (std::size_t offset = 0; const auto [instance, mask] : tracked_turns_) {
    instance->supply_belief({std::span(beliefs_).subspan(offset, width), mask});
    offset += width;
  }
}

Rows<const float> BatchEncoder::run() {
  const std::size_t count = env_indexes_.size();
  if (count > 0) {
    memory_.update_rows(env_indexes_, [&](float* memory) {
      dg_encoder_batch batch{sizeof batch,  count,  observations_.data(), previous_actions_.data(),
                             heard_.view(), memory, features_.data()};
      if (encoder_->tracks()) {
        supply_beliefs(batch);
        batch.observations = beliefs_.data();
      }
      encoder_->encode(batch);
    });
  }
  env_indexes_.clear();
  previous_actions_.clear();
  heard_.clear();
  tracked_turns_.clear();
  return Rows<const float>(features_.data(), count, encoder_->features().width);
}

}  // namespace dialgym::host
