// The input is a byte that selects a plugin with a neural network, then its saved state. One that loads must decide a
// dialogue and save. The plugins are the built libraries, so ./dev sanitize is what instruments them.
#include <memory>
#include <ranges>

#include "fuzzing/target.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/training/evaluation.hpp"
#include "platform/runtime/training/trainer.hpp"

namespace dialgym::fuzzing {
namespace {

// The networks are small, so that mutations often reach the sizes and indexes between the weights.
constexpr std::string_view configurations[] = {
    "policy=slot-shared policy.members=1 policy.slot_units=2 policy.context_units=2",
    "policy=ppo policy.hidden=2",
    "policy=random encoder=neural-tracker encoder.pretrain=2",
#ifdef DIALGYM_NEURAL
    "policy=dqn policy.hidden=2",
    "policy=hrl policy.hidden=2",
    "policy=cas-gan policy.units=2 policy.hidden=2 policy.filters=2 policy.epochs=1 policy.demonstrations=2",
    "policy=random encoder=aae encoder.pretrain=2 encoder.layers=2 encoder.latent=2 encoder.steps=2",
#endif
};

struct TrainedSystem {
  TrainedSystem(host::Registry& registry, std::string_view settings) {
    host::RunConfig config;
    config.set("task=demo/env3");
    config.set("train=4");
    for (const auto assignment : settings | std::views::split(' ')) config.set(std::string_view(assignment));
    system = std::make_unique<host::DialogueSystem>(registry, config);
    for (host::Trainer trainer(*system, 1); !trainer.is_finished();) trainer.run_iteration();
    state = save_state();
  }

  bool is_policy() const { return system->config().policy != "random"; }
  std::string save_state() const { return is_policy() ? system->agent().save() : system->encoder().save(); }

  std::unique_ptr<host::DialogueSystem> system;
  std::string state;
};

const std::vector<TrainedSystem>& get_systems() {
  static const std::vector<TrainedSystem> systems = [] {
    host::Registry registry = host::open_registry();
    std::vector<TrainedSystem> trained;
    for (const std::string_view settings : configurations) trained.emplace_back(registry, settings);
    return trained;
  }();
  return systems;
}

}  // namespace

std::string name() { return "network_state"; }

std::vector<std::string> examples() {
  std::vector<std::string> inputs;
  for (const TrainedSystem& trained : get_systems()) inputs.push_back(static_cast<char>(inputs.size()) + trained.state);
  return inputs;
}

bool accepts(std::string_view input) {
  if (input.empty() || static_cast<unsigned char>(input.front()) >= get_systems().size()) return false;
  const TrainedSystem& trained = get_systems()[static_cast<unsigned char>(input.front())];
  input.remove_prefix(1);
  try {
    trained.system->replace_state(trained.is_policy() ? "" : input, trained.is_policy() ? input : "");
    host::evaluate_policy(*trained.system, 1, host::Split::validation, 1, 1);
    trained.save_state();
  } catch (const std::runtime_error&) {
    return false;  // BadInput, or numbers that are not finite.
  }
  return true;
}

}  // namespace dialgym::fuzzing
