#include "multiwoz/dialogue.hpp"

#include "multiwoz/experts.hpp"
#include "multiwoz/lexicalization.hpp"

namespace dialgym::multiwoz {
namespace {

constexpr float step_reward = -1;
constexpr float success_reward = 80;
constexpr float failure_reward = -40;

}  // namespace

Dialogue::Dialogue(const Model& model, const Channel* channel)
    : model_(&model),
      channel_(channel),
      initial_tracker_(model),
      tracker_(initial_tracker_),
      user_(model),
      evaluator_(model),
      beliefs_(channel == nullptr ? 0 : channel->get_belief_width()) {}

void Dialogue::reset(std::uint64_t seed) {
  // With separate streams, the user's choices depend on neither the channel's nor the system's.
  Random seeds(seed);
  const Draws user_draws(seeds());
  const Draws system_draws(seeds());
  channel_random_ = Random(seeds());
  reset(user_draws, system_draws);
}

void Dialogue::reset(Draws user_draws, Draws system_draws) {
  user_draws_ = user_draws;
  system_draws_ = system_draws;
  tracker_ = initial_tracker_;
  if (channel_ != nullptr) channel_->reset_beliefs(beliefs_);
  system_turn_.clear();
  read_size_ = step_count_ = system_turn_count_ = system_item_count_ = 0;
  is_done_ = false;
  evaluator_.reset(user_draws_);
  user_.reset(evaluator_.get_goal(), user_draws_);
  user_.make_reply(user_draws_);
  hear_user();
}

void Dialogue::set_actions(ActionSet indexes, const Tracker& tracker) {
  lexicalize_actions(*model_, tracker, indexes, system_draws_, system_turn_);
}

void Dialogue::set_expert_turn() {
  if (model_->rules.is_strict) return set_actions(choose_strict_expert_actions(*model_, tracker_), tracker_);
  make_rule_system_turn(*model_, tracker_, user_.get_reply(), system_draws_, system_turn_);
}

Turn Dialogue::preview_actions(ActionSet indexes, const Tracker& tracker) const {
  Draws draws = system_draws_;
  Turn turn;
  lexicalize_actions(*model_, tracker, indexes, draws, turn);
  return turn;
}

// Also finds how much of the turn the user reads.
void Dialogue::count_items() {
  const std::size_t limit = model_->rules.is_strict ? model_->item_limit : max_turn_items;
  std::size_t item_count = 0;
  read_size_ = 0;
  for (const Item& item : system_turn_) {
    item_count += item.is_booking_detail() ? 0 : 1;
    read_size_ += item_count <= limit ? 1 : 0;
  }
  ++system_turn_count_;
  system_item_count_ += item_count;
}

float Dialogue::finish_step() {
  count_items();
  const Items turn = get_read_turn();
  const bool is_last_step = ++step_count_ == max_steps;
  tracker_.track_system_turn(turn);
  // ConvLab-3's user ignores the last turn, though its evaluator records it.
  if (!is_last_step || model_->rules.is_strict) user_.react(turn, user_draws_);
  if (is_last_step) user_.close();
  user_.make_reply(user_draws_);
  evaluator_.record_turn(turn, tracker_);
  hear_user();
  return user_.get_agenda().get_items().empty() ? end_dialogue() : step_reward;
}

float Dialogue::waste_step() { return ++step_count_ == max_steps ? end_dialogue() : step_reward; }

void Dialogue::hear_user() {
  const Items reply = user_.get_reply();
  nbest_.count = 0;
  if (channel_ == nullptr || reply.front().intent == Intent::bye) return tracker_.track_user_turn(reply);
  channel_->transmit(reply, nbest_, channel_random_);
  channel_->track_hypotheses(reply.front().domain, nbest_.view(), beliefs_, tracker_);
}

float Dialogue::end_dialogue() {
  is_done_ = true;
  verdicts_ = evaluator_.evaluate(user_);
  const bool is_rewarded = model_->rules.rewards_user_completion ? user_.is_goal_complete() : !verdicts_.failure;
  return is_rewarded ? success_reward : failure_reward;
}

}  // namespace dialgym::multiwoz
