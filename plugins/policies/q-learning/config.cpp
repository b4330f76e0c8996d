#include "config.hpp"

#include <algorithm>

#include "nn/belief_view.hpp"

namespace dialgym::q_learning {

std::vector<Option> Config::schema() {
  std::vector options{
      Option::integer("update_every", 20, 1, 1e6, "Dialogues between updates."),
      Option::integer("top_values", 2, 0, nn::BeliefView::max_top_values,
                      "The network sees this many of each slot's highest beliefs; 0 for the features as they are."),
      Option::flag("previous_action", true, "The network also sees the policy's last action."),
      Option::integer("hidden", 64, 1, 4096, "Units in each hidden layer."),
      Option::integer("layers", 2, 0, 8, "Hidden layers."),
      Option::flag("dueling", true, "Use a dueling network: an action value is the state value plus an advantage."),
      Option::real("discount", 0.98, 0, 1, "The discount factor."),
      Option::real("lambda", 0.5, 0, 1, "The λ of the λ-returns; 0 is one-step Q-learning."),
      Option::integer(
          "warm_up", 500, 0, 1e7,
          "Dialogues over which the cost of a turn grows to its full size; it restarts if learning stalls."),
      Option::real("epsilon", 0.1, 0, 1, "The initial probability of a random action in training."),
      Option::real("temperature", 0.01, 0, 100,
                   "The initial softmax temperature in training, as a fraction of the largest return."),
      Option::real("cooling", 500, 1, 1e9,
                   "After n dialogues, epsilon and temperature are divided by 1 + n / cooling."),
      Option::integer("capacity", 100'000, 1, 1e8,
                      "The replay buffer's capacity, in turns. A checkpoint stores the whole buffer."),
      Option::real("replays", 16, 0.01, 1e4, "Turns replayed for each new turn."),
      Option::real("recency", 1, 1, 100,
                   "A sampled dialogue's relative age in the replay buffer is a uniform variate to this power."),
      Option::integer("batch", 128, 1, 65'536, "The batch size, in turns."),
      Option::real("rate", 0.001, 0, 1, "The initial learning rate of Adam."),
      Option::real("rate_decay", 2000, 1, 1e9,
                   "After n dialogues, the learning rate is divided by 1 + n / rate_decay."),
      Option::real("averaging", 0.01, 1e-6, 1, "The Polyak averaging rate of the network's weights."),
  };
  options.append_range(rl::ImitationConfig::schema());
  options.push_back(
      Option::real("margin", 0.05, 0, 10, "The margin of the imitation loss, as a fraction of the largest return."));
  options.append_range(nn::BackendOptions::schema());
  // Action values often differ by one turn's cost, which is near the resolution of bfloat16.
  std::ranges::find(options, "precision", &Option::name)->default_value = "float32";
  return options;
}

Config::Config(const Settings& settings)
    : update_every(settings.count("update_every")),
      top_values(settings.count("top_values")),
      previous_action(settings.flag("previous_action")),
      hidden(settings.count("hidden")),
      layers(settings.count("layers")),
      dueling(settings.flag("dueling")),
      discount(settings.real("discount")),
      lambda(settings.real("lambda")),
      warm_up(settings.count("warm_up")),
      epsilon(settings.real("epsilon")),
      temperature(settings.real("temperature")),
      cooling(settings.real("cooling")),
      capacity(settings.count("capacity")),
      replays(settings.real("replays")),
      recency(settings.real("recency")),
      batch(settings.count("batch")),
      rate(settings.real("rate")),
      rate_decay(settings.real("rate_decay")),
      averaging(settings.real("averaging")),
      imitation(rl::ImitationConfig::read(settings)),
      margin(settings.real("margin")),
      backend(nn::BackendOptions::read(settings)) {}

}  // namespace dialgym::q_learning
