// Plugins that read a file, and a domain whose tasks differ in their extensions.
#include <fstream>

#include <dialgym/domain.hpp>
#include <dialgym/encoder.hpp>
#include <dialgym/policy.hpp>

namespace {

using namespace dialgym;

// The file has an action index, then the number of dialogues that it was learned from.
struct Weights {
  explicit Weights(const Setup& setup) { std::ifstream(setup.settings.text("weights")) >> action >> dialogue_count; }

  std::int32_t action = 0;
  std::size_t dialogue_count = 0;
};

// Takes the file's action if the mask allows it, and otherwise a random one.
class UndeclaredPolicy : public Policy {
 public:
  explicit UndeclaredPolicy(const Setup& setup) : weights_(setup) {}

  void act(const PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      Random random(batch.random_keys[index]);
      const bool is_allowed = batch.masks[index, weights_.action] != 0;
      batch.actions[index] = is_allowed ? weights_.action : random_action(row(batch.masks, index), random);
    }
  }

  const Weights& weights() const { return weights_; }

 private:
  Weights weights_;
};

class DeclaredPolicy final : public UndeclaredPolicy {
 public:
  using UndeclaredPolicy::UndeclaredPolicy;
  std::size_t get_pretraining_dialogues() const { return weights().dialogue_count; }
};

class DeclaredEncoder final : public Encoder {
 public:
  explicit DeclaredEncoder(const Setup& setup) : weights_(setup) {}

  Layout features() const override { return {.width = 1}; }
  void encode(const EncoderBatch& batch) const override {
    std::fill_n(batch.features.data_handle(), batch.count, static_cast<float>(weights_.action));
  }
  std::size_t get_pretraining_dialogues() const { return weights_.dialogue_count; }

 private:
  Weights weights_;
};

// The plugin's budget extension gives 11 test dialogues. One task replaces it, and one removes it.
struct OneTurnTask {
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) {
    return {{"one-turn/inherited", ""}, {"one-turn/replaced", ""}, {"one-turn/removed", ""}};
  }
  OneTurnTask(std::string_view task_id, const Settings& /*settings*/, const DataFolders& /*data*/) : id(task_id) {}

  TaskSpec spec() const {
    static constexpr dg_budget_functions budget{sizeof budget, [](const dg_task*) { return dg_budget{0, 22}; }};
    TaskSpec spec{.id = id, .max_turns = 1, .observation = {.width = 1}, .actions = {{"stop", "stop"}}};
    if (id.ends_with("replaced")) spec.extensions = {{DG_EXTENSION_BUDGET, &budget}};
    if (id.ends_with("removed")) spec.extensions = {{DG_EXTENSION_BUDGET, nullptr}};
    return spec;
  }
  static dg_budget default_budget() { return {0, 11}; }

  std::string id;
};

struct OneTurnEnv {
  explicit OneTurnEnv(const OneTurnTask& /*task*/) {}
  static void reset(std::uint64_t /*seed*/, View view) { view.observation[0] = view.mask[0] = 1; }
  static Outcome step(std::int32_t /*action*/, View view) {
    reset(0, view);
    return {.done = true};
  }
};

About make_about(std::string id, std::string default_file = "") {
  return {.id = std::move(id), .version = "1", .options = {Option::file("weights", std::move(default_file), "")}};
}

}  // namespace

DIALGYM_EXPORT(policy<UndeclaredPolicy>(make_about("undeclared")), policy<DeclaredPolicy>(make_about("declared")),
               policy<DeclaredPolicy>(make_about("bundled", "bundled.txt")),
               encoder<DeclaredEncoder>(make_about("declared-encoder")),
               domain<OneTurnTask, OneTurnEnv>(make_about("one-turn")))
