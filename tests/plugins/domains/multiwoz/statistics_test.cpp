// Compares every figure of statistics.jsonl with dialogues from this simulator's own generator.
#include <cmath>
#include <map>
#include <set>
#include <string>

#include <dialgym/format.hpp>
#include <dialgym/random_action_set.hpp>

#include "reference_test.hpp"

namespace dialgym::multiwoz {
namespace {

constexpr std::size_t dialogue_count = 4000;

// Every figure is a ratio of two sums over dialogues.
class RatioEstimator {
 public:
  void add(std::size_t dialogue, double numerator, double denominator) {
    numerators_[dialogue] += numerator;
    denominators_[dialogue] += denominator;
  }

  double compute_ratio() const { return sum(numerators_) / sum(denominators_); }

  // Of the difference to an independent estimate from `other_count` dialogues, by the delta method.
  double compute_standard_error(double other_count) const {
    const double ratio = compute_ratio();
    double squares = 0;
    for (std::size_t index = 0; index < dialogue_count; ++index)
      squares += std::pow(numerators_[index] - (ratio * denominators_[index]), 2);
    return std::sqrt(squares * (1 + (dialogue_count / other_count))) / sum(denominators_);
  }

 private:
  static double sum(const std::vector<double>& terms) { return std::ranges::fold_left(terms, 0.0, std::plus()); }

  std::vector<double> numerators_ = std::vector<double>(dialogue_count);
  std::vector<double> denominators_ = numerators_;
};

std::string classify_user_item(const Item& item) {
  if (item.intent != Intent::inform) return std::string(get_intent_name(item.intent));
  if (item.slot == Slot::none) return "inform:none";
  if (item.slot == Slot::choice) return "inform:choice";
  if (item.slot == Slot::not_book) return "inform:notbook";
  if (item.value == literal::dontcare) return "inform:dontcare";
  const bool is_coreference =
      item.value == literal::the_same || item.value == literal::the_same_day ||
      (item.domain != Domain::taxi && item.value >= literal::first_domain_phrase && item.value < literal::first_number);
  return is_coreference ? "inform:coreference" : "inform:value";
}

class ProbeRun {
 public:
  ProbeRun(const Model& model, const Json& row)
      : model_(model), row_(row), policy_(row.at("policy")), dialogue_(model, nullptr) {
    for (dialogue_index_ = 0; dialogue_index_ < dialogue_count; ++dialogue_index_) run_dialogue();
  }

  // By JSON pointer into the row.
  std::map<std::string, RatioEstimator> estimators;

 private:
  void add(const std::string& pointer, double numerator, double denominator = 1) {
    estimators[pointer].add(dialogue_index_, numerator, denominator);
  }

  // Includes the categories that the row lists and this dialogue lacks.
  void add_shares(const std::string& key, const std::multiset<std::string>& categories) {
    for (const auto& [category, share] : row_.at(key).items()) {
      add(format_text("/{}/{}", key, category), static_cast<double>(categories.count(category)),
          static_cast<double>(categories.size()));
    }
  }

  std::vector<std::int32_t> list_pool() const {
    std::vector<std::int32_t> pool;
    for (std::size_t index = 0; index < system_tuple_count; ++index) {
      const Domain domain = model_.system_tuples[index].domain;
      if (domain == Domain::general || domain == dialogue_.get_tracker().get_user_domain())
        pool.push_back(static_cast<std::int32_t>(index));
    }
    return pool;
  }

  std::vector<std::int32_t> choose_actions() {
    if (policy_ == "inform-all") return choose_inform_all(model_, dialogue_);
    if (policy_ == "random")
      return {std::from_range, RandomActionSet(dialogue_.get_tracker().get_mask(), random_).get_indexes()};
    std::vector<std::int32_t> pool = list_pool();
    if (policy_ == "random-domain") {
      random_.shuffle(pool);
      pool.resize(random_.below(7));
      return pool;
    }
    std::vector<std::int32_t> indexes = vectorize_turn(model_, dialogue_.get_system_turn());
    if (policy_ == "rule-vector") return indexes;
    if (policy_ != "rule-vector-noisy") throw std::runtime_error("unknown probe policy " + policy_);
    const std::size_t count = indexes.size();
    std::erase_if(indexes, [&](std::int32_t /*index*/) { return random_.chance(0.15); });
    for (std::size_t trial = 0; trial < count; ++trial) {
      if (random_.chance(0.15)) indexes.push_back(pool[random_.below(pool.size())]);
    }
    return indexes;
  }

  void make_system_turn() {
    if (policy_.starts_with("rule")) dialogue_.set_expert_turn();
    if (policy_ == "rule") return;
    if (policy_ == "rule-offerbook") return use_offerbook(dialogue_);
    const std::set chosen(std::from_range, choose_actions());
    dialogue_.set_actions(std::vector(std::from_range, chosen), dialogue_.get_tracker());
  }

  void add_goal(const Goal& goal) {
    std::array<std::size_t, 4> counts{};
    for (const DomainGoal& part : goal) {
      counts[0] += part.constraints.size();
      counts[1] += part.requests.size();
      counts[2] += part.booking.empty() ? 0 : 1;
      counts[3] += part.failing_constraints.empty() ? 0 : 1;
    }
    for (std::size_t index = 0; const char* name : {"constraints", "requests", "bookings", "fail_info"}) {
      add(format_text("/goal/{}/mean", name), static_cast<double>(counts[index++]));
    }
    add("/goal/domains/mean", static_cast<double>(goal.size()));
    for (const Domain domain : task_domains) {
      add(format_text("/goal/domain_share/{}", schemas[domain].name),
          find_domain_goal(goal, domain) == nullptr ? 0 : 1);
    }
  }

  void run_dialogue() {
    dialogue_.reset(random_());
    const Goal& goal = dialogue_.get_evaluator().get_goal();
    add_goal(goal);
    std::multiset<std::string> user_intents;
    std::multiset<std::string> user_domains;
    std::multiset<std::string> user_items;
    std::multiset<std::string> system_intents;
    double total_reward = 0;
    while (true) {
      const Items reply = dialogue_.get_user().get_reply();
      user_intents.emplace(get_intent_name(reply.front().intent));
      user_domains.emplace(schemas[reply.front().domain].name);
      for (const Item& item : reply) user_items.insert(classify_user_item(item));
      if (dialogue_.is_done()) break;
      make_system_turn();
      for (const Item& item : dialogue_.get_system_turn()) system_intents.emplace(get_intent_name(item.intent));
      total_reward += dialogue_.finish_step();
    }
    add_shares("user_intents", user_intents);
    add_shares("user_domains", user_domains);
    add_shares("user_items", user_items);
    add_shares("system_intents", system_intents);
    add("/items_per_user_turn", static_cast<double>(user_items.size()), static_cast<double>(user_intents.size()));
    add("/items_per_system_turn", static_cast<double>(dialogue_.get_system_item_count()),
        static_cast<double>(dialogue_.get_system_turn_count()));
    add("/step_limit/mean", dialogue_.get_step_count() == max_steps ? 1 : 0);
    for (const auto& [name, value] : list_verdicts(dialogue_, total_reward)) {
      if (value) add(format_text("/{}/mean", name), *value);
    }
    // Of the whole dialogue, over the goals that have the domain.
    for (const DomainGoal& part : goal) {
      add(format_text("/success_strict_by_domain/{}", schemas[part.domain].name),
          dialogue_.get_verdicts().failure ? 0 : 1);
    }
  }

  const Model& model_;
  const Json& row_;
  std::string policy_;
  Dialogue dialogue_;
  Random random_{101};
  std::size_t dialogue_index_ = 0;
};

TEST_F(ReferenceTest, EveryStatisticIsWithinFourStandardErrors) {
  constexpr double rounding_error = 0.00005;
  std::ifstream file(directory / "statistics.jsonl");
  std::size_t row_count = 0;
  for (std::string line; std::getline(file, line); ++row_count) {
    const Json row = Json::parse(line);
    const auto task = open_task("multiwoz/convlab3", {.adds_booking_reference = row.at("booking_reference")});
    for (const auto& [pointer, estimator] : ProbeRun(*task->model, row).estimators) {
      EXPECT_NEAR(estimator.compute_ratio(), row.at(Json::json_pointer(pointer)).get<double>(),
                  (4 * estimator.compute_standard_error(row.at("dialogues"))) + rounding_error)
          << row.at("policy").dump() << pointer;
    }
  }
  EXPECT_GT(row_count, 0);
}

}  // namespace
}  // namespace dialgym::multiwoz
