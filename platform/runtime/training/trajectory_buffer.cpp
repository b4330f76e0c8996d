#include "trajectory_buffer.hpp"

#include "clean_targets.hpp"
#include "platform/runtime/env/nearest_sets.hpp"

namespace dialgym::host {
namespace {

// Dialogues encoded and observed at a time: enough for matrix products, few enough to stay in the cache.
constexpr std::size_t block_size = 64;

}  // namespace

void Transitions::append(const Transitions& other) {
  observations.append(other.observations);
  if (const dg_heard_turns turns = other.heard.view(); turns.offsets != nullptr) {
    for (std::size_t turn = 0; turn < other.actions.size(); ++turn) heard.add(row(turns, turn));
  }
  features.append_range(other.features);
  masks.append_range(other.masks);
  previous_actions.append_range(other.previous_actions);
  actions.append_range(other.actions);
  policy_actions.append_range(other.policy_actions);
  rewards.append_range(other.rewards);
}

void Transitions::clear() {
  observations.clear();
  heard.clear();
  features.clear();
  masks.clear();
  previous_actions.clear();
  actions.clear();
  policy_actions.clear();
  rewards.clear();
}

TrajectoryBuffer::TrajectoryBuffer(const Encoder& encoder) : encoder_(&encoder), batch_encoder_(encoder, block_size) {}

void TrajectoryBuffer::add_dialogue(const Transitions& turns, const EnvInstance& instance) {
  transitions_.append(turns);
  offsets_.push_back(transitions_.actions.size());
  if (instance.task().spec().is_multi_binary && instance.chosen_actions().contains(DG_ACTION_EXPERT)) {
    ActionSequence sets;
    for (const std::vector<std::int32_t>& set : compute_nearest_sets(instance)) sets.push_back(ActionSet(set));
    action_words_.append_range(sets.words());
  } else {
    action_words_.append_range(instance.chosen_actions().words());
  }
  word_offsets_.push_back(action_words_.size());
  if (!encoder_trains_ || !encoder_->plugin().needs(DG_NEEDS_CLEAN_TARGET)) return;

  const std::size_t width = encoder_->input_width();
  compute_clean_targets(instance.task(), instance.script(), scratch_);
  for (std::size_t offset = 0; offset < scratch_.size(); offset += width) {
    clean_targets_.add_row(std::span(scratch_).subspan(offset, width));
  }
}

void TrajectoryBuffer::clear() {
  offsets_.resize(1);
  transitions_.clear();
  action_words_.clear();
  word_offsets_.resize(1);
  clean_targets_.clear();
}

dg_training_turns TrajectoryBuffer::get_training_turns(std::size_t first_new_turn) const {
  return {.size = sizeof(dg_training_turns),
          .count = turn_count(),
          .first_new = first_new_turn,
          .dialogue_count = dialogue_count(),
          .dialogue_offsets = offsets_.data(),
          .observations = transitions_.observations.view().data,
          .clean_targets = clean_targets_.view().data,
          .heard = transitions_.heard.view(),
          .actions = transitions_.actions.data()};
}

std::span<const float> TrajectoryBuffer::encode_dialogues(std::size_t begin, std::size_t end) {
  const std::size_t width = encoder_->features().width;
  if (encoder_->tracks()) {
    return std::span(transitions_.features)
        .last((turn_count() - offsets_[begin]) * width)
        .first((offsets_[end] - offsets_[begin]) * width);
  }
  scratch_.resize((offsets_[end] - offsets_[begin]) * width);
  for (std::size_t block = begin; block < end; block += block_size) {
    encode_block(block, std::min(end, block + block_size),
                 std::span(scratch_).subspan((offsets_[block] - offsets_[begin]) * width));
  }
  return scratch_;
}

// One batch for each depth: the first turns of all the dialogues, then their second turns, and so on.
void TrajectoryBuffer::encode_block(std::size_t begin, std::size_t end, std::span<float> features) {
  const std::size_t width = encoder_->features().width;
  for (std::size_t dialogue = begin; dialogue < end; ++dialogue) batch_encoder_.begin(dialogue - begin);
  std::vector<std::size_t> turns;
  for (std::size_t depth = 0; depth == 0 || !turns.empty(); ++depth) {
    turns.clear();
    for (std::size_t dialogue = begin; dialogue < end; ++dialogue) {
      const std::size_t turn = offsets_[dialogue] + depth;
      if (turn >= offsets_[dialogue + 1]) continue;
      transitions_.observations.view().expand(turn,
                                              batch_encoder_.add(dialogue - begin, transitions_.previous_actions[turn],
                                                                 row(transitions_.heard.view(), turn)));
      turns.push_back(turn);
    }
    const Rows<const float> encoded = batch_encoder_.run();
    for (std::size_t index = 0; index < turns.size(); ++index) {
      std::ranges::copy(row(encoded, index), &features[(turns[index] - offsets_[begin]) * width]);
    }
  }
}

void TrajectoryBuffer::pass_to_agent(Agent& agent, std::size_t first_dialogue) {
  std::vector<std::size_t> offsets;
  for (std::size_t begin = first_dialogue; begin < dialogue_count(); begin += block_size) {
    const std::size_t end = std::min(dialogue_count(), begin + block_size);
    const std::size_t first_turn = offsets_[begin];
    const std::size_t mask_width = transitions_.masks.size() / turn_count();
    offsets.clear();
    for (std::size_t dialogue = begin; dialogue <= end; ++dialogue) offsets.push_back(offsets_[dialogue] - first_turn);
    agent.observe({sizeof(dg_dialogues), end - begin, offsets.data(),
                   agent.reads_features() ? encode_dialogues(begin, end).data() : nullptr,
                   &transitions_.masks[first_turn * mask_width], &transitions_.policy_actions[first_turn],
                   &transitions_.rewards[first_turn], word_offsets_[end] - word_offsets_[begin],
                   &action_words_[word_offsets_[begin]]});
  }
  transitions_.features.clear();
}

}  // namespace dialgym::host
