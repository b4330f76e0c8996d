#include "actor.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/cat.h>

#include "rl/action_selection.hpp"

namespace dialgym::cas_gan {
namespace {

using nn::Prefix;

nn::TorchMlp create_zero_output_head(Backend& backend, const std::vector<std::size_t>& widths) {
  nn::TorchMlp head(backend, widths, nn::Activation::tanh);
  head.output_weights().detach().zero_();
  return head;
}

std::int32_t select_action(std::span<const float> logits, std::span<const std::uint8_t> mask, bool is_sampling,
                           Random random) {
  const auto allowed = [&](std::size_t action) { return mask[action] != 0; };
  const auto score = [&](std::size_t action) { return logits[action] + (is_sampling ? rl::sample_gumbel(random) : 0); };
  return static_cast<std::int32_t>(rl::find_argmax(mask.size(), allowed, score));
}

}  // namespace

Actor::Actor(const ActorConfig& config, const TaskSpec& task, const Layout& features, const Generator& generator,
             Backend& backend)
    : config_(config),
      action_count_(task.actions.size()),
      max_turns_(static_cast<std::size_t>(task.max_turns)),
      summary_(features, task.max_turns),
      generator_(&generator),
      model_(generator.freeze()),
      head_(create_zero_output_head(backend, {input_width(), config.hidden, config.hidden, action_count_ + 1})),
      frozen_head_(head_.freeze(action_count_ + 1)) {}

Tensor Actor::compute_log_probabilities(const Tensor& summaries, const Tensor& hidden, const Tensor& masks) const {
  const auto actions = static_cast<std::int64_t>(action_count_);
  const Tensor prior =
      generator_->compute_logits(hidden).softmax(1).narrow(1, 0, actions).mul(actions).add(config_.floor).log();
  const Tensor outputs = head_.forward(at::cat({summaries, hidden}, 1));
  const Tensor logits = outputs.narrow(1, 0, actions).addcmul(outputs.narrow(1, actions, 1).add(config_.prior), prior);
  return logits.masked_fill(masks.eq(0), -1e9).log_softmax(1);
}

void Actor::freeze() {
  model_ = generator_->freeze();
  frozen_head_ = head_.freeze(action_count_ + 1);
}

std::vector<Prefix> Actor::advance_prefixes(const PolicyBatch& batch) const {
  std::vector<Prefix> prefixes(batch.count, model_.create_prefix());
  std::vector<Prefix*> extended;
  const std::size_t state_size = 2 * model_.units();
  for (std::size_t index = 0; index < batch.count; ++index) {
    const std::span memory = row(batch.memory, index);
    Prefix& prefix = prefixes[index];
    for (const float action : memory.subspan(1 + state_size, static_cast<std::size_t>(memory[0]))) {
      prefix.tokens.push_back(static_cast<Token>(action));
    }
    if (!prefix.tokens.empty()) prefix.state.assign_range(memory.subspan(1, state_size));
    if (batch.previous_actions[index] < 0) continue;
    // A recorded dialogue may be longer than the task's.
    if (prefix.tokens.size() == max_turns_) prefix.tokens.erase(prefix.tokens.begin());
    prefix.tokens.push_back(batch.previous_actions[index]);
    extended.push_back(&prefix);
  }
  model_.update_states(extended);
  for (std::size_t index = 0; index < batch.count; ++index) {
    const std::span memory = row(batch.memory, index);
    memory[0] = static_cast<float>(prefixes[index].tokens.size());
    std::ranges::transform(prefixes[index].tokens, std::ranges::copy(prefixes[index].state, &memory[1]).out,
                           [](Token action) { return static_cast<float>(action); });
  }
  return prefixes;
}

void Actor::act(const PolicyBatch& batch) const {
  std::vector<Prefix> prefixes = advance_prefixes(batch);
  const std::vector<Prefix*> prefix_pointers(std::from_range,
                                             prefixes | std::views::transform([](Prefix& prefix) { return &prefix; }));
  std::vector<float> input;
  std::vector<float> logits(action_count_ + 1);
  std::size_t index = 0;
  model_.predict(prefix_pointers, [&](LanguageModel::Prefixes block, const nn::Softmax& softmax) {
    for (std::size_t column = 0; column < block.size(); ++column, ++index) {
      input.clear();
      summary_.append(row(batch.features, index), block[column]->tokens.size(), input);
      input.append_range(std::span(block[column]->state).first(model_.units()));
      frozen_head_.forward(input, logits);
      const float weight = logits.back() + static_cast<float>(config_.prior);
      for (std::size_t action = 0; action < action_count_; ++action) {
        const float ratio_to_uniform =
            softmax.probability(column, static_cast<Token>(action)) * static_cast<float>(action_count_);
        logits[action] += weight * std::log(ratio_to_uniform + static_cast<float>(config_.floor));
      }
      batch.actions[index] = select_action(logits, row(batch.masks, index), batch.exploring || !config_.greedy,
                                           Random(batch.random_keys[index]));
    }
  });
}

}  // namespace dialgym::cas_gan
