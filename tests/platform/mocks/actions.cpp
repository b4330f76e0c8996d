// A multi-binary domain, and a learning policy that chooses sets or full acts and checks what it then observes.
#include <dialgym/domain.hpp>
#include <dialgym/policy.hpp>

namespace {

using namespace dialgym;

// Two turns. The reward is the sum of 2^index over the set. The action 3 is always masked.
struct BitsTask {
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) { return {{"bits/4", "Sets of four actions."}}; }
  BitsTask(std::string_view /*id*/, const Settings& /*settings*/, const DataFolders& /*data*/) {}
  static TaskSpec spec() {
    return {.id = "bits/4",
            .max_turns = 2,
            .observation = {.width = 1},
            .actions = {{"a", "bit"}, {"b", "bit"}, {"c", "bit"}, {"d", "bit"}},
            .is_multi_binary = true};
  }
};

struct BitsEnv {
  explicit BitsEnv(const BitsTask& /*task*/) {}
  void reset(std::uint64_t /*seed*/, View view) {
    turn = 0;
    write_view(view, 0);
  }
  Outcome step(std::int32_t action, View view) {
    std::int32_t nearest_action = DG_NONE;
    return step_set(ActionSet(&action, action == DG_ACTION_WASTE ? 0 : 1), view, nearest_action);
  }
  Outcome step_set(ActionSet indexes, View view, std::int32_t& nearest_action) {
    float reward = 0;
    for (const std::int32_t index : indexes) reward += static_cast<float>(1 << index);
    nearest_action = indexes.empty() ? 0 : indexes.front();
    write_view(view, reward);
    return {.reward = reward, .done = ++turn == 2, .success = true};
  }
  static void write_view(View view, float reward) {
    view.observation[0] = reward;
    std::ranges::copy(std::array<std::uint8_t, 4>{1, 1, 1, 0}, view.mask.begin());
  }

  int turn = 0;
};

// Repeats one action: the act `policy.act`, or else the set of the digits of `policy.set`.
class RepeatingPolicy final : public LearningPolicy {
 public:
  explicit RepeatingPolicy(const Setup& setup) : act_(setup.settings.text("act")) {
    for (const char digit : setup.settings.text("set")) indexes_.push_back(digit - '0');
    if (!act_.empty() && setup.database.query({}).empty()) throw std::runtime_error("the database has no rows");
  }

  void act(const PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      if (act_.empty()) {
        batch.choose_set(index, indexes_);
      } else {
        batch.choose_act(index, batch.turns[index].hypothesis_count > 0 ? act_ : "bye()");
      }
    }
  }

  std::size_t dialogues_per_update() const override { return 5; }
  void observe(const Dialogues& dialogues) override {
    if (dialogues.chosen_actions.count_actions() != dialogues.actions.size()) {
      throw std::runtime_error("chosen_actions does not have one action for each turn");
    }
    for (const ActionView action : dialogues.chosen_actions) {
      const auto* set = std::get_if<ActionSet>(&action);
      const bool is_own =
          set != nullptr ? std::ranges::equal(*set, indexes_) : std::get<std::string_view>(action) == act_;
      own_action_count_ += is_own ? 1 : 0;
    }
  }
  void update(Metrics metrics) override { metrics.record("own_actions", own_action_count_); }
  void forget() override { own_action_count_ = 0; }
  void save(Writer& writer) const override { writer.value(own_action_count_); }
  void load(Reader& reader) override { own_action_count_ = reader.value<double>(); }

 private:
  std::string act_;
  std::vector<std::int32_t> indexes_;
  double own_action_count_ = 0;
};

Plugin make_policy(const char* id, const char* act, std::uint64_t requirement) {
  return policy<RepeatingPolicy>(
      {.id = id,
       .version = "1",
       .summary = "Repeats one action.",
       .options = {Option::text("act", act, "An act."), Option::text("set", "02", "Digits.")},
       .requirements = requirement});
}

}  // namespace

DIALGYM_EXPORT(domain<BitsTask, BitsEnv>({"bits", "1", "Sets of actions."}),
               make_policy("fixed-set", "", DG_CHOOSES_SETS),
               make_policy("fixed-act", "request(food)", DG_CHOOSES_ACTS))
