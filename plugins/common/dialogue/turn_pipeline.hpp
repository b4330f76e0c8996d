// The turn loop of an act-level domain: system action -> simulated user -> error channel -> belief tracker.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/abi/heard.h>
#include <dialgym/abi/live.h>
#include <dialgym/abi/replay.h>
#include <dialgym/domain_types.hpp>
#include <dialgym/random.hpp>
#include <dialgym/spec.hpp>

#include "dialogue/act_text.hpp"
#include "dialogue/error_channel.hpp"
#include "dialogue/goal_description.hpp"
#include "dialogue/heap_optional.hpp"
#include "dialogue/turn_acts.hpp"

namespace dialgym::dialogue {

// A domain's environment class derives from this one, and supplies its user, system and evaluation by the virtual
// functions. It inherits the functions of the Env ABI and of the expert, heard, replay and live extensions.
class TurnPipeline {
 public:
  void reset(std::uint64_t seed, View view);
  Outcome step(std::int32_t action, View view);
  Outcome expert_step(View view, std::int32_t& nearest_action);
  std::span<const dg_heard_item> heard();

  // replay.cpp. An empty `system_act` is the opening act.
  void begin_replay(std::uint64_t seed);
  void hear(std::string_view system_act, std::span<const dg_hypothesis> nbest, View view);
  std::string reply(std::int32_t action);
  void begin_live(std::uint64_t seed);
  void hear_live(std::span<const dg_hypothesis> nbest, bool require_usable, dg_ignored_sink ignored, View view);
  std::string read_reply(dg_end_reason& end_reason) const;
  std::string get_help(std::string_view slot) const;

  // As reset and step, without writing a view. step_checked throws BadInput for an action that is not allowed.
  void start_dialogue(std::uint64_t seed);
  Outcome step_checked(const ActionView& action);

  // transcript.cpp. Simulates `script`, and returns one line of JSON in the format of docs/formats.md.
  std::string make_transcript(Script script, bool reveal_hidden);

  // Simulates `script`, while `clean_tracker` tracks the user's true acts. Before each action, calls
  // `write_target(row)` with that action's row of `targets`.
  void write_clean_targets(Script script, std::span<float> targets, auto& clean_tracker, const auto& write_target) {
    const std::size_t width = config_.spec->observation.width;
    start_dialogue(script.seed);
    bool is_new_turn = true;
    for (std::size_t row = 0; const ActionView action : PackedActions{script.actions}) {
      if (is_new_turn) {
        const Hypothesis true_hypothesis{user_act()};
        clean_tracker.update(prompt(), {&true_hypothesis, 1});
      }
      write_target(targets.subspan(row++ * width, width));
      step_checked(action);
      is_new_turn = !is_action_index(action, DG_ACTION_WASTE);
    }
  }

  // The system act and the n-best list that the tracker saw last.
  const Act& prompt() const { return system_acts_[prompt_index_]; }
  std::span<const Hypothesis> hypotheses();
  // The prompt, unless a later act ended the dialogue without being tracked.
  const Act& last_system_act() const { return system_acts_[last_index_]; }
  // The number of decisions so far, wasted ones included.
  int turn_count() const { return turn_count_; }
  bool is_replay() const { return is_replay_; }

 protected:
  // The pointees must outlive the pipeline.
  struct Config {
    const TaskSpec* spec;          // Its slots are the first slots of `vocabulary`.
    const Vocabulary* vocabulary;  // Of system acts.
    const ErrorChannel* channel;
    TypeNames act_type_names = type_names;
    bool tracks_final_response = false;  // Whether the user's response at the turn limit reaches the tracker.
  };

  enum class Termination : std::uint8_t { user_bye, system_bye, turn_limit };

  explicit TurnPipeline(const Config& config) : config_(config) {}
  TurnPipeline(const TurnPipeline&) = default;
  TurnPipeline& operator=(const TurnPipeline&) = default;
  ~TurnPipeline() = default;

  // full_acts.cpp. A domain exports the acts and belief input extensions by making these public.
  void validate_act(std::string_view text) const { parse_valid_act(text); }
  Outcome step_act(std::string_view text, View view, std::int32_t& nearest_action);
  dg_turn_acts read_turn_acts();
  void set_belief(View view);
  std::string resolve_action(std::int32_t action);

  // True from set_belief to the next reset, step or hear. Meanwhile is_action_allowed, execute_action and
  // execute_expert must use the supplied belief.
  bool has_supplied_belief() const { return has_supplied_belief_; }

 private:
  static constexpr ActType opening_act_type = ActType::hello;

  // Outside the environment, whose size determines the speed of a large batch.
  struct Buffers {
    NBest nbest;
    std::vector<Hypothesis> replayed_nbest;
    std::vector<dg_heard_item> heard_items;
    TurnActsBuffer turn_acts;
  };

  // The simulated user. reset_user samples a goal, and makes the response to the opening act.
  virtual void reset_user(std::uint64_t dialogue_seed, const Act& opening_act, Random& random) = 0;
  virtual void respond_to(const Act& system_act, Random& random) = 0;
  virtual const Act& user_act() const = 0;
  virtual GoalDescription describe_goal(GoalStage stage) const = 0;
  // The outcome of the finished dialogue. Its reward excludes the last turn's penalty.
  virtual Outcome evaluate_dialogue(Termination termination) const = 0;

  // The system. `action` is an index into the spec's actions; execute_expert returns the one nearest to its act.
  virtual void reset_system(std::uint64_t seed) = 0;
  virtual void track_turn(const Act& system_act, std::span<const Hypothesis> nbest) = 0;
  virtual bool is_action_allowed(std::size_t action) const = 0;
  virtual void execute_action(std::size_t action, Act& act) = 0;
  virtual std::int32_t execute_expert(Act& act) = 0;
  virtual void write_view(View view) const = 0;
  virtual std::int32_t find_observation_entry(Item item) const = 0;  // Or DG_NONE.

  // For replay. They throw BadInput for an act that track_turn cannot take.
  virtual Act parse_system_act(std::string_view text) const = 0;
  virtual Act parse_user_act(std::string_view text) const = 0;

  // For full acts. A script is replayed without its supplied beliefs, so neither function may depend on one.
  // check_act throws BadInput with the rule that a parsed act breaks. It may reorder the items.
  virtual void check_act(Act& act) const = 0;
  virtual std::int32_t find_nearest_action(const Act& act) const = 0;
  // Reads the supplied belief from `view.observation`, and writes the whole view for it; see abi/tracking.h.
  virtual void apply_belief(View view) = 0;

  static bool is_action_index(const ActionView& action, std::int32_t index) {
    return std::holds_alternative<std::int32_t>(action) && std::get<std::int32_t>(action) == index;
  }
  Act parse_valid_act(std::string_view text) const;
  Act& next_system_act() { return system_acts_[1 - prompt_index_]; }
  std::string format(const Act& act) const { return format_act(act, *config_.vocabulary, config_.act_type_names); }
  void validate_action(std::int32_t action) const;
  void make_system_act(std::int32_t action, Act& act);
  Outcome finish_turn(bool has_system_act);
  void transmit_user_act();
  void store_nbest();
  Buffers& get_buffers() { return buffers_ ? *buffers_ : buffers_.emplace(); }
  // Seeds the user and the channel, and returns the system's seed.
  std::uint64_t seed_random_streams(std::uint64_t seed);
  void track_replayed_turn(View view);
  Outcome finish_replayed_turn(bool has_system_act);

  Config config_;
  Random user_random_, channel_random_;
  std::array<Act, 2> system_acts_;  // A double buffer: the prompt, and the act being made.
  std::uint8_t prompt_index_ = 0;
  std::uint8_t last_index_ = 0;
  int turn_count_ = 0;
  dg_end_reason end_reason_ = DG_END_NONE;  // Of a replay.
  bool is_done_ = true;
  bool is_replay_ = false;
  bool has_supplied_belief_ = false;
  // Most agents never read an n-best list, so none is stored until one is read. That one is then sampled again.
  bool is_nbest_read_ = false;
  bool is_nbest_stored_ = true;
  Random nbest_random_;  // `channel_random_` before the latest list.
  HeapOptional<Buffers> buffers_;
};

}  // namespace dialgym::dialogue
