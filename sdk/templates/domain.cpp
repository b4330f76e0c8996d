// A domain is a simulated user, the channel that the system hears it through, and a belief tracker. In this one a
// customer orders a drink. The system may ask about each slot until it is sure, and at any time serve its best guess.
#include <algorithm>
#include <array>
#include <numeric>

#include <dialgym/domain.hpp>

constexpr std::int32_t slot_count = 3, value_count = 4, max_turns = 15;
constexpr std::int32_t serve = slot_count;  // The actions before it each request a slot.
enum Failure : std::int32_t { wrong_drink, turn_limit };

struct MenuSlot {
  const char* name;
  std::array<const char*, value_count> values;
};
constexpr std::array<MenuSlot, slot_count> menu{{{"drink", {"coffee", "tea", "cocoa", "chai"}},
                                                 {"size", {"small", "medium", "large", "pot"}},
                                                 {"milk", {"none", "whole", "oat", "soy"}}}};

// Immutable, and shared by threads.
struct Cafe {
  static std::vector<dialgym::TaskEntry> list(const dialgym::DataFolders& /*data*/) {
    return {{"plugin-name/noisy", "One answer in five is misheard."}, {"plugin-name/quiet", "None is misheard."}};
  }

  Cafe(std::string_view task_id, const dialgym::Settings& settings, const dialgym::DataFolders& /*data*/)
      : id(task_id),
        error_rate(task_id.ends_with("/noisy") ? 0.2F : 0),
        success_reward(static_cast<float>(settings.real("success_reward"))) {}

  // Raise the version whenever dialogues change. Groups and slots let encoders use the observation's structure.
  dialgym::TaskSpec spec() const {
    dialgym::TaskSpec spec{.id = id, .version = 1, .max_turns = max_turns, .error_rate = error_rate};
    for (std::int32_t slot = 0; slot < slot_count; ++slot) {
      const std::string name = menu[slot].name;
      std::vector<std::string> labels;
      for (const char* value : menu[slot].values) labels.push_back(name + '=' + value);
      spec.slots.push_back({.name = name, .is_constraint = true});
      spec.observation.add(name, DG_GROUP_VALUES, labels).slot = slot;
      spec.actions.push_back({"request_" + name, "request", slot});
    }
    spec.observation.add("sure", DG_GROUP_PROBABILITIES, {"sure of drink", "sure of size", "sure of milk"});
    spec.actions.push_back({"serve", "serve"});
    spec.failure_causes = {"wrong drink", "turn limit"};
    return spec;
  }

  std::string id;
  float error_rate, success_reward;
};

// One dialogue at a time. It must depend on its seed and its actions alone.
class Order {
 public:
  explicit Order(const Cafe& cafe) : cafe_(&cafe) {}

  void reset(std::uint64_t seed, dialgym::View view) {
    random_ = dialgym::Random(seed);
    for (std::size_t& goal_value : goal_) goal_value = random_.below(value_count);
    for (Belief& belief : beliefs_) belief.fill(1.0F / value_count);
    turn_count_ = 0;
    request_slot(random_.below(slot_count));  // The customer speaks first.
    write_view(view);
  }

  // The action is one that the mask allows, or DG_ACTION_WASTE, which only costs a turn.
  dialgym::Outcome step(std::int32_t action, dialgym::View view) {
    if (action != serve && action != DG_ACTION_WASTE) request_slot(action);
    write_view(view);
    ++turn_count_;
    if (action == serve && is_guess_correct()) return {cafe_->success_reward - 1, true, true};
    if (action == serve) return {.reward = -1, .done = true, .failure_cause = wrong_drink};
    if (turn_count_ == max_turns) return {.reward = -1, .done = true, .failure_cause = turn_limit};
    return {.reward = -1};
  }

 private:
  using Belief = std::array<float, value_count>;

  // The customer states its goal, the channel may substitute another value, and the tracker applies Bayes' rule.
  void request_slot(std::size_t slot) {
    const float error_rate = cafe_->error_rate;
    const std::size_t shift = random_.chance(error_rate) ? 1 + random_.below(value_count - 1) : 0;
    const std::size_t heard = (goal_[slot] + shift) % value_count;
    Belief& belief = beliefs_[slot];
    for (std::size_t value = 0; value < belief.size(); ++value) {
      belief[value] *= value == heard ? 1 - error_rate : error_rate / (value_count - 1);
    }
    const float total = std::accumulate(belief.begin(), belief.end(), 0.0F);
    for (float& probability : belief) probability /= total;
  }

  bool is_guess_correct() const {
    return std::ranges::equal(beliefs_, goal_, [](const Belief& belief, std::size_t goal_value) {
      return std::ranges::max_element(belief) == &belief[goal_value];
    });
  }

  // Writes every entry at every turn, using only what the system heard and never the goal.
  void write_view(dialgym::View view) const {
    auto out = view.observation.begin();
    for (const Belief& belief : beliefs_) out = std::ranges::copy(belief, out).out;
    for (std::int32_t slot = 0; slot < slot_count; ++slot) {
      const bool is_certain = std::ranges::max(beliefs_[slot]) > 0.95F;
      *out++ = is_certain ? 1 : 0;
      view.mask[slot] = is_certain ? 0 : 1;
    }
    view.mask[serve] = 1;
  }

  const Cafe* cafe_;
  dialgym::Random random_;
  std::array<std::size_t, slot_count> goal_{};
  std::array<Belief, slot_count> beliefs_{};
  std::int32_t turn_count_ = 0;
};

DIALGYM_EXPORT(dialgym::domain<Cafe, Order>({
    .id = "plugin-name",
    .version = "1",
    .summary = "Take a customer's order in a noisy cafe.",
    .options = {dialgym::Option::real("success_reward", 20, 0, 1000, "For serving the right drink; a turn costs 1.")},
}))
