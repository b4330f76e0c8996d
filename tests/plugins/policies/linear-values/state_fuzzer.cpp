// The input is a letter that picks a learner, then its saved state. One that loads must act, learn and save.
#include <memory>

#include "fuzzing/target.hpp"
#include "gp-sarsa/gp_sarsa.hpp"
#include "lspi/lspi.hpp"
#include "plugins/policies/policy_testing.hpp"

namespace dialgym::fuzzing {
namespace {

constexpr std::size_t width = 4;
constexpr std::size_t action_count = 3;

std::unique_ptr<LearningPolicy> make_learner(char letter) {
  static const auto linear = policy_testing::make_policy<gp::GpSarsa>({width}, action_count);
  static const auto gaussian =
      policy_testing::make_policy<gp::GpSarsa>({width}, action_count, "kernel=gaussian dictionary=4");
  static const auto lspi = policy_testing::make_policy<lspi::Lspi>({width}, action_count, "sweeps=2");
  if (letter == 'i') return std::make_unique<lspi::Lspi>(lspi);
  return std::make_unique<gp::GpSarsa>(letter == 'g' ? gaussian : linear);
}

const policy_testing::Dataset& get_dataset() {
  static const policy_testing::Dataset dialogues = policy_testing::make_random_dataset(4, width, action_count);
  return dialogues;
}

}  // namespace

std::string name() { return "state"; }

std::vector<std::string> examples() {
  std::vector<std::string> states;
  for (const char letter : {'l', 'g', 'i'}) {
    const auto policy = make_learner(letter);
    states.push_back(letter + policy_testing::save_state(*policy));
    get_dataset().train(*policy);
    states.push_back(letter + policy_testing::save_state(*policy));
  }
  return states;
}

bool accepts(std::string_view input) {
  if (input.empty()) return false;
  const auto policy = make_learner(input.front());
  std::vector<std::int32_t> actions;
  try {
    policy_testing::load_state(*policy, std::string(input.substr(1)));
    actions = get_dataset().select_actions(*policy, true);
    get_dataset().train(*policy);
    policy_testing::save_state(*policy);
  } catch (const std::runtime_error&) {
    return false;  // BadInput, or numbers that are not finite.
  }
  for (std::size_t turn = 0; turn < actions.size(); ++turn) {
    require(get_dataset().get_mask(turn)[static_cast<std::size_t>(actions[turn])] != 0,
            "the selected action is allowed by the mask");
  }
  return true;
}

}  // namespace dialgym::fuzzing
