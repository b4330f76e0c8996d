// Plugins that check what the host gives them, or break their contract on request.
#include <csignal>
#include <limits>

#include <dialgym/domain.hpp>
#include <dialgym/encoder.hpp>
#include <dialgym/policy.hpp>
#include <dialgym/portable.hpp>

namespace {

using namespace dialgym;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

void require(bool condition, const char* message) {
  if (!condition) throw std::runtime_error(message);
}

// Three turns; a dialogue succeeds if its last action is 1. It has a corpus, a budget and no other extension.
struct CountTask {
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) { return {{"count/3", "Three turns."}}; }
  CountTask(std::string_view /*id*/, const Settings& settings, const DataFolders& /*data*/)
      : error_mode(settings.text("error_mode")) {}
  static TaskSpec spec() {
    return {.id = "count/3", .max_turns = 3, .observation = {.width = 1}, .actions = {{"no", "no"}, {"yes", "yes"}}};
  }
  static const dg_corpus& corpus(bool held_out) {
    static constexpr dg_token vocabulary[]{{"no", 0}, {"yes", 1}};
    static constexpr std::size_t offsets[]{0, 1, 2};
    static constexpr std::int32_t tokens[]{0, 1};
    static constexpr dg_corpus training{sizeof training, 2, vocabulary, 2, offsets, tokens};
    static constexpr dg_corpus test{sizeof test, 2, vocabulary, 1, offsets, tokens};
    return held_out ? test : training;
  }
  dg_budget default_budget() const { return {.train = 21, .test = error_mode == "budget" ? 0U : 9U}; }

  std::string error_mode;
};

struct CountEnv {
  explicit CountEnv(const CountTask& task) : error_mode(task.error_mode) {}
  void reset(std::uint64_t /*seed*/, View view) {
    turn = 0;
    write_view(view);
  }
  Outcome step(std::int32_t action, View view) {
    ++turn;
    write_view(view);
    const bool done = turn == 3 && error_mode != "endless";
    return {.reward = done && action == 1 ? 1.0F : 0.0F, .done = done, .success = done && action == 1};
  }
  void write_view(View view) const {
    view.observation[0] = error_mode == "nan" ? not_a_number : static_cast<float>(turn);
    std::ranges::fill(view.mask, error_mode == "mask" ? 0 : 1);
  }

  std::string error_mode;
  int turn = 0;
};

enum Feature : std::uint8_t { generation, depth, previous_action, heard_count, seeded, feature_count };

// Its features are its update count (the generation) and its per-dialogue state.
class MockEncoder final : public TrainableEncoder {
 public:
  explicit MockEncoder(const Setup& setup)
      : is_portable_(setup.plugin_id == "portable-encoder"),
        denoises_(setup.plugin_id == "denoising-encoder"),
        period_(setup.settings.count("period")),
        nan_from_(setup.settings.count("nan_from")),
        seed_(setup.seed) {}

  Layout features() const override { return {.width = feature_count}; }
  std::size_t memory_width() const override { return 1; }
  void encode(const EncoderBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      batch.features[index, generation] = updates_ >= nan_from_ ? not_a_number : static_cast<float>(updates_);
      batch.features[index, seeded] = static_cast<float>(seed_ % 1000);
      batch.features[index, depth] = batch.memory[index, 0]++;
      batch.features[index, previous_action] = static_cast<float>(batch.previous_actions[index]);
      batch.features[index, heard_count] = static_cast<float>(row(batch.heard, index).size());
    }
  }

  std::size_t turns_until_update() const override { return period_; }
  void train(const TrainingTurns& turns, Metrics metrics) override {
    require((is_portable_ || turns.first_new == trained_turn_count_) && turns.dialogue_offsets.back() == turns.count,
            "turn count does not match the dialogue offsets");
    require(static_cast<bool>(turns.clean_targets) == denoises_, "clean targets are not as required");
    trained_turn_count_ = turns.count;
    metrics.record("updates", static_cast<double>(++updates_));
    if (denoises_)
      metrics.record("target_entries", static_cast<double>(turns.clean_targets.data.offsets[trained_turn_count_]));
  }
  void save(Writer& writer) const override { writer.array(std::array{updates_, trained_turn_count_}); }
  void load(Reader& reader) override {
    std::array<std::size_t, 2> state{};
    reader.array_into(state);
    updates_ = state[0];
    trained_turn_count_ = state[1];
  }

 private:
  bool is_portable_, denoises_;
  std::size_t period_, nan_from_, updates_ = 0, trained_turn_count_ = 0;
  std::uint64_t seed_;
};

// Fails unless stored and new features have one generation. Its actions depend on all that it has observed.
class MockPolicy final : public PretrainingPolicy {
 public:
  explicit MockPolicy(const Setup& setup)
      : reads_demonstrations_(setup.plugin_id == "pretraining-policy"),
        action_count_(setup.task.actions.size()),
        has_mock_features_(setup.input.width == feature_count),
        period_(setup.settings.count("update_every")),
        error_mode_(setup.settings.text("error_mode")),
        error_from_(setup.settings.count("error_from")) {}

  void act(const PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      if (has_mock_features_ && state_.dialogues > 0)
        require(batch.features[index, generation] == state_.generation, "stale features");
      const auto seen = static_cast<std::uint64_t>(has_mock_features_ ? batch.features[index, seeded] : 0);
      Random random(batch.random_keys[index] ^ state_.digest ^ seen);
      const auto mask = row(batch.masks, index);
      batch.actions[index] = random_action(mask, random);
      if (injects_error("masked"))
        batch.actions[index] = static_cast<std::int32_t>(std::ranges::find(mask, 0) - mask.begin());
      if (injects_error("expert")) batch.actions[index] = DG_ACTION_EXPERT;
      if (injects_error("crash")) std::raise(SIGSEGV);
      if (injects_error("kill")) std::raise(SIGKILL);
      require(!injects_error("throw"), "injected error");
    }
  }

  std::size_t dialogues_per_update() const override { return period_; }
  void pretrain(const dg_corpus& corpus, Metrics metrics) override {
    metrics.record("sequences", static_cast<double>(corpus.sequence_count));
    if (!reads_demonstrations_) return;
    // A point for each sequence, with the sum of its actions.
    for (std::size_t sequence = 0; sequence < corpus.sequence_count; ++sequence) {
      double sum = 0;
      for (std::size_t index = corpus.offsets[sequence]; index < corpus.offsets[sequence + 1]; ++index) {
        sum += corpus.vocabulary[corpus.tokens[index]].action;
      }
      metrics.record("length", static_cast<double>(corpus.offsets[sequence + 1] - corpus.offsets[sequence]));
      metrics.record("sum", sum);
      state_.digest = derive_seed(state_.digest, static_cast<std::uint64_t>(sum));
    }
  }
  void observe(const Dialogues& dialogues) override {
    for (std::size_t dialogue = 0; dialogue < dialogues.count; ++dialogue, ++state_.dialogues) {
      const std::size_t first = dialogues.offsets[dialogue];
      if (has_mock_features_ && state_.dialogues == 0) state_.generation = dialogues.features[first, generation];
      for (std::size_t turn = first; turn < dialogues.offsets[dialogue + 1]; ++turn) {
        state_.digest = derive_seed(state_.digest, static_cast<std::uint64_t>(dialogues.actions[turn]));
        if (!has_mock_features_) continue;
        const auto features = row(dialogues.features, turn);
        const std::int32_t previous = turn == first ? std::int32_t{DG_NONE} : dialogues.actions[turn - 1];
        require(features[generation] == state_.generation, "features of two encoders are mixed");
        require(features[depth] == static_cast<float>(turn - first), "the encoder's memory is wrong");
        require(features[previous_action] == static_cast<float>(previous), "the previous action is wrong");
        require(features[heard_count] >= 2, "heard acts are missing");
      }
    }
  }
  void update(Metrics metrics) override {
    metrics.record("stored", injects_error("diverge") ? not_a_number : static_cast<double>(state_.dialogues));
    metrics.record("action_count", static_cast<double>(action_count_));
  }
  void forget() override { state_ = {}; }
  void save(Writer& writer) const override {
    writer.value(state_);
    writer.value(action_count_);
  }
  void load(Reader& reader) override {
    require(state_.dialogues == 0, "a state was loaded into a used instance");
    state_ = reader.value<State>();
    if (reader.value<std::size_t>() != action_count_ && injects_error("not_portable"))
      throw BadInput("action count mismatch");
  }

 private:
  struct State {
    std::size_t dialogues = 0;
    std::uint64_t digest = 0;
    double generation = 0;
  };

  // $NO_INJECTED_ERROR disables the injected error without changing the run's config.
  bool injects_error(std::string_view error_mode) const {
    return error_mode_ == error_mode && state_.dialogues >= error_from_ && std::getenv("NO_INJECTED_ERROR") == nullptr;
  }

  bool reads_demonstrations_;
  std::size_t action_count_;
  bool has_mock_features_;
  std::size_t period_;
  std::string error_mode_;
  std::size_t error_from_;
  State state_;
};

About make_encoder_about(std::string id, std::uint64_t requirements) {
  return {.id = std::move(id),
          .version = "1",
          .options = {Option::integer("period", 300, 1, 1e6, ""), Option::integer("nan_from", 1000, 0, 1000, "")},
          .presets = {{"slow", "", "period=900 policy.update_every=30 policy.absent=1"}},
          .requirements = requirements | DG_NEEDS_HEARD_ACTS};
}

About make_policy_about(std::string id, std::uint64_t requirements) {
  return {
      .id = std::move(id),
      .version = "1",
      .options = {Option::integer("update_every", 7, 1, 1000, ""), Option::integer("error_from", 0, 0, 1e6, ""),
                  Option::choice("error_mode", "none", "none|masked|expert|crash|kill|throw|diverge|not_portable", "")},
      .requirements = requirements};
}

About make_demonstration_about() {
  About about = make_policy_about("pretraining-policy", 0);
  about.options.push_back(Option::integer("demonstrations", 10, 0, 1e6, ""));
  return about;
}

}  // namespace

DIALGYM_EXPORT(domain<CountTask, CountEnv>({"count", "1", "", {Option::text("error_mode", "", "")}}),
               encoder<MockEncoder>(make_encoder_about("mock-encoder", 0)),
               encoder<MockEncoder>(make_encoder_about("denoising-encoder", DG_NEEDS_CLEAN_TARGET)),
               policy<MockPolicy>(make_policy_about("mock-policy", 0)),
               policy<MockPolicy>(make_policy_about("expert-policy", DG_NEEDS_EXPERT)),
               portable(encoder<MockEncoder>(make_encoder_about("portable-encoder", 0))),
               portable(policy<MockPolicy>(make_policy_about("portable-policy", 0))),
               policy<MockPolicy>(make_demonstration_about()))
