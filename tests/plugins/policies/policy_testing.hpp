// Creating and training a policy without the host.
#pragma once

#include <cstdlib>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <dialgym/policy.hpp>

namespace dialgym::policy_testing {

// `overrides` is "KEY=VALUE KEY=VALUE".
template <class Learner>
Learner make_policy(const Layout& features, const TaskSpec& task, const std::string& overrides) {
  std::map<std::string, std::string> values;
  for (const Option& option : Learner::about().options) values[option.name] = option.default_value;
  std::istringstream pairs(overrides);
  for (std::string pair; pairs >> pair;) values.at(pair.substr(0, pair.find('='))) = pair.substr(pair.find('=') + 1);

  std::vector<dg_setting> settings;
  settings.reserve(values.size());
  for (const auto& [name, text] : values) {
    settings.push_back({name.c_str(), text.c_str(), text == "true" ? 1 : std::strtod(text.c_str(), nullptr)});
  }
  return Learner(Setup{"test", Settings({settings.size(), settings.data()}), task, features, 0});
}

template <class Learner>
Learner make_policy(const Layout& features, std::size_t action_count, const std::string& overrides = "") {
  return make_policy<Learner>(features, TaskSpec{.id = "test", .actions = std::vector<Action>(action_count)},
                              overrides);
}

struct Dataset {
  std::size_t width;
  std::size_t action_count;
  std::vector<std::size_t> offsets{0};
  std::vector<float> features{};
  std::vector<std::uint8_t> masks{};
  std::vector<std::int32_t> actions{};
  std::vector<float> rewards{};

  std::size_t dialogue_count() const { return offsets.size() - 1; }
  std::size_t turn_count() const { return actions.size(); }
  std::span<const float> get_features(std::size_t turn) const {
    return std::span(features).subspan(turn * width, width);
  }
  std::span<const std::uint8_t> get_mask(std::size_t turn) const {
    return std::span(masks).subspan(turn * action_count, action_count);
  }

  void add_turn(std::span<const float> state, std::span<const std::uint8_t> mask, std::int32_t action, float reward) {
    features.append_range(state);
    masks.append_range(mask);
    actions.push_back(action);
    rewards.push_back(reward);
  }
  void end_dialogue() { offsets.push_back(turn_count()); }

  // Passes dialogues first..end-1 to the observer.
  void feed(auto& observer, std::size_t first, std::size_t end) const {
    const std::size_t start = offsets[first];
    const std::size_t count = offsets[end] - start;
    std::vector<std::size_t> shifted;
    for (std::size_t dialogue = first; dialogue <= end; ++dialogue) shifted.push_back(offsets[dialogue] - start);
    observer.observe({end - first, shifted, Rows<const float>(get_features(start).data(), count, width),
                      Rows<const std::uint8_t>(get_mask(start).data(), count, action_count),
                      std::span(actions).subspan(start, count), std::span(rewards).subspan(start, count)});
  }
  // The same with updates, as in a run.
  void train(LearningPolicy& policy, std::size_t first, std::size_t end) const {
    for (; first < end; first += policy.dialogues_per_update()) {
      feed(policy, first, std::min(end, first + policy.dialogues_per_update()));
      policy.update(Metrics());
    }
  }
  void train(LearningPolicy& policy) const { train(policy, 0, dialogue_count()); }

  // The policy's actions for turns first..end-1, in one batch.
  std::vector<std::int32_t> select_actions(const Policy& policy, bool exploring, std::size_t first,
                                           std::size_t end) const {
    const std::size_t count = end - first;
    std::vector<std::uint64_t> keys(count);
    for (std::size_t index = 0; index < count; ++index) keys[index] = first + index;
    std::vector<std::int32_t> chosen(count);
    const std::vector<std::int32_t> previous(count, DG_NONE);
    policy.act({count, exploring, Rows<const float>(get_features(first).data(), count, width),
                Rows<const std::uint8_t>(get_mask(first).data(), count, action_count), previous, keys, Rows<float>(),
                chosen});
    return chosen;
  }
  std::vector<std::int32_t> select_actions(const Policy& policy, bool exploring) const {
    return select_actions(policy, exploring, 0, turn_count());
  }
};

// Dialogues of 1 to `max_turns` turns with random features, masks and actions. Action a earns feature a, and noise.
inline Dataset make_random_dataset(std::size_t count, std::size_t width, std::size_t action_count, double density = 0.6,
                                   std::size_t max_turns = 6) {
  Random random(count);
  Dataset dataset{width, action_count};
  std::vector<float> state(width);
  std::vector<std::uint8_t> mask(action_count);
  for (std::size_t dialogue = 0; dialogue < count; ++dialogue) {
    for (std::size_t remaining = 1 + random.below(max_turns); remaining > 0; --remaining) {
      for (float& feature : state) feature = random.chance(density) ? static_cast<float>(random.uniform()) : 0;
      for (std::uint8_t& allowed : mask) allowed = random.chance(0.7) ? 1 : 0;
      mask[random.below(action_count)] = 1;
      const std::int32_t action = random_action(mask, random);
      dataset.add_turn(
          state, mask, action,
          (10 * state[static_cast<std::size_t>(action) % width]) - static_cast<float>(8 * random.uniform()));
    }
    dataset.end_dialogue();
  }
  return dataset;
}

inline std::string save_state(const LearningPolicy& policy) {
  std::string bytes;
  Writer writer(sink_into(bytes));
  policy.save(writer);
  return bytes;
}

inline void load_state(LearningPolicy& policy, const std::string& bytes) {
  Reader reader(std::as_bytes(std::span(bytes)));
  policy.load(reader);
}

}  // namespace dialgym::policy_testing
