// A policy chooses an allowed action from features, and learns from finished dialogues. This one is SARSA(λ) with a
// linear value for each action, and explores ε-greedily.
#include <numeric>
#include <vector>

#include <dialgym/policy.hpp>

class LinearSarsa final : public dialgym::LearningPolicy {
 public:
  explicit LinearSarsa(const dialgym::Setup& setup)
      : width_(setup.input.width),
        action_count_(static_cast<std::int32_t>(setup.task.actions.size())),
        learning_rate_(static_cast<float>(setup.settings.real("learning_rate"))),
        lambda_(static_cast<float>(setup.settings.real("lambda"))),
        epsilon_(setup.settings.real("epsilon")),
        update_every_(setup.settings.count("update_every")),
        weights_((action_count_ + 1) * (width_ + 1)) {}

  // Several threads call this concurrently, so it modifies no member. A row's randomness comes from its key alone.
  void act(const dialgym::PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      dialgym::Random random(batch.random_keys[index]);
      const auto mask = dialgym::row(batch.masks, index);
      const bool explores = batch.exploring && random.chance(epsilon_);
      batch.actions[index] = explores ? dialgym::random_action(mask, random)
                                      : select_greedy_action(dialgym::row(batch.features, index), mask);
    }
  }

  std::size_t dialogues_per_update() const override { return update_every_; }

  void observe(const dialgym::Dialogues& dialogues) override {
    for (std::size_t dialogue = 0; dialogue < dialogues.count; ++dialogue) {
      float lambda_return = 0;  // The λ-return of the next turn.
      for (std::size_t turn = dialogues.offsets[dialogue + 1]; turn-- > dialogues.offsets[dialogue];) {
        const Features features = dialgym::row(dialogues.features, turn);
        const std::int32_t action = dialogues.actions[turn];
        const float target = dialogues.rewards[turn] + (discount * lambda_return);
        const float value = compute_output(shared_row(), features) + compute_output(action, features);
        const float step = learning_rate_ * (target - value) / dot(features, features.data(), 1);
        update_weights(shared_row(), features, step);
        update_weights(action, features, step);
        lambda_return = (lambda_ * target) + ((1 - lambda_) * value);
        td_errors_.push_back(target - value);
      }
    }
  }

  // The metrics are stored in the result's curves.
  void update(dialgym::Metrics metrics) override {
    if (td_errors_.empty()) return;
    metrics.record("squared_error", dot(td_errors_, td_errors_.data(), 0) / static_cast<float>(td_errors_.size()));
    td_errors_.clear();
  }

  // The encoder has changed. The host now passes every dialogue again, with its new features.
  void forget() override { std::ranges::fill(weights_, 0.0F); }

  void save(dialgym::Writer& writer) const override { writer.array(weights_); }
  void load(dialgym::Reader& reader) override { reader.array_into(weights_); }

 private:
  using Features = std::span<const float>;
  static constexpr float discount = 0.99F;

  static float dot(Features first, const float* second, float initial) {
    return std::inner_product(first.begin(), first.end(), second, initial);
  }

  // An action's value is the output of its own row of weights, plus that of a row which all actions share.
  std::int32_t shared_row() const { return action_count_; }

  float compute_output(std::int32_t row, Features features) const {
    const float* weights = &weights_[row * (width_ + 1)];
    return dot(features, weights, weights[width_]);
  }

  void update_weights(std::int32_t row, Features features, float step) {
    float* weights = &weights_[row * (width_ + 1)];
    for (std::size_t entry = 0; entry < width_; ++entry) weights[entry] += step * features[entry];
    weights[width_] += step;
  }

  std::int32_t select_greedy_action(Features features, std::span<const std::uint8_t> mask) const {
    std::int32_t best_action = DG_NONE;
    float best_value = 0;
    for (std::int32_t action = 0; action < action_count_; ++action) {
      if (mask[action] == 0) continue;
      if (const float value = compute_output(action, features); best_action == DG_NONE || value > best_value) {
        best_action = action;
        best_value = value;
      }
    }
    return best_action;
  }

  std::size_t width_;
  std::int32_t action_count_;
  float learning_rate_, lambda_;
  double epsilon_;
  std::size_t update_every_;
  std::vector<float> weights_;    // Each row has a weight for each feature, then a bias.
  std::vector<float> td_errors_;  // Since the last update.
};

DIALGYM_EXPORT(dialgym::policy<LinearSarsa>({
    .id = "plugin-name",
    .version = "1",  // Raise it whenever results change.
    .summary = "SARSA with linear values.",
    .options = {dialgym::Option::real("learning_rate", 0.1, 0, 1, "The step size, for features of unit length."),
                dialgym::Option::real("lambda", 0.7, 0, 1, "0 for one-step TD targets, 1 for Monte Carlo returns."),
                dialgym::Option::real("epsilon", 0.1, 0, 1, "The probability of random actions in training."),
                dialgym::Option::integer("update_every", 10, 1, 1e6, "Dialogues between updates.")},
    .default_encoder = "sorted",
}))
