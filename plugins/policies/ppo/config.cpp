#include "config.hpp"

#include "nn/belief_view.hpp"

namespace dialgym::ppo {

std::vector<Option> Config::schema() {
  std::vector<Option> options{
      Option::integer("update_every", 64, 1, 1e5, "Dialogues between updates."),
      Option::integer("epochs", 4, 1, 1000, "Epochs over the rollout buffer in an update."),
      Option::integer("batch", 128, 2, 65'536, "The batch size, in turns."),
      Option::integer("top_values", 2, 0, nn::BeliefView::max_top_values,
                      "The networks see this many of each slot's highest beliefs; 0 for the features as they are."),
      Option::integer("hidden", 64, 1, 4096, "Units in each hidden layer of the actor and of the critic."),
      Option::integer("layers", 2, 1, 8, "Hidden layers."),
      Option::integer("warm_up", 500, 0, 1e7, "Dialogues over which the cost of a turn grows to its full size."),
      Option::integer("cloning_epochs", 1, 0, 1000,
                      "Passes of behaviour cloning before training, on a task whose corpus names its features."),
      Option::real("reference_scale", 0.5, 0, 1,
                   "After cloning, the entropy is relative to the cloned actor, with its logits scaled by this."),
      Option::real("discount", 0.93, 0, 1, "The discount factor."),
      Option::real("set_discount", 0.99, 0, 1, "The discount factor on a multi-binary task."),
      Option::real("advantage_scale", 0, 0, 1e3,
                   "Divides the advantages, in units of the largest reward; 0 for each batch's standard deviation."),
      Option::real("lambda", 0.8, 0, 1, "The λ of generalised advantage estimation (GAE)."),
      Option::real("clip", 0.2, 0.001, 10, "The clipping range of the probability ratio."),
      Option::real("entropy", 0.02, 0, 10, "The initial weight of the entropy bonus."),
      Option::real("set_entropy", 0.01, 0, 10,
                   "The entropy's weight on a multi-binary task, where it sums over all actions."),
      Option::real("value_weight", 0.5, 0, 100, "The weight of the critic's squared error."),
      Option::real("max_gradient_norm", 0.5, 1e-6, 1e9, "The gradient's norm is clipped to this."),
      Option::real("rate", 0.0015, 0, 1, "The initial learning rate of Adam."),
      Option::real("actor_rate_factor", 1, 0, 100, "Multiplies the actor's learning rate."),
      Option::real("cloning_rate", 0.003, 0, 1, "The learning rate in behaviour cloning."),
      Option::real("half_life", 3000, 1, 1e12,
                   "After n dialogues, the learning rate and the entropy's weight are divided by 1 + n / half_life."),
      Option::real("averaging", 0.01, 1e-6, 1, "The Polyak averaging rate of the actor that is evaluated."),
      Option::real("initial_gate", 0.1, 0.001, 0.999,
                   "On a multi-binary task: the initial probability of using each group of actions."),
      Option::flag("greedy", true, "Evaluation takes the most probable action, instead of sampling one."),
      Option::flag("share_weights", true,
                   "Share weights between slots and subtasks, if the task declares their roles."),
  };
  options.append_range(rl::ImitationConfig::schema());
  return options;
}

std::vector<Preset> Config::list_presets() {
  return {{"fine-tune", "Clones the handcrafted policy, then improves on it slowly. Give it 40,000 dialogues.",
           "expert_dialogues=4000 imitation_epochs=10 cloning_epochs=0 reference_scale=1 warm_up=0 epochs=1 "
           "discount=0.995 set_discount=0.995 lambda=0.9 advantage_scale=0.15 max_gradient_norm=100 set_entropy=0.015 "
           "actor_rate_factor=0.3 half_life=20000 averaging=0.002"}};
}

Config::Config(const Settings& settings)
    : update_every(settings.count("update_every")),
      epochs(settings.count("epochs")),
      batch(settings.count("batch")),
      top_values(settings.count("top_values")),
      hidden(settings.count("hidden")),
      layers(settings.count("layers")),
      warm_up(settings.count("warm_up")),
      cloning_epochs(settings.count("cloning_epochs")),
      reference_scale(settings.real("reference_scale")),
      discount(settings.real("discount")),
      set_discount(settings.real("set_discount")),
      advantage_scale(settings.real("advantage_scale")),
      lambda(settings.real("lambda")),
      clip(settings.real("clip")),
      entropy(settings.real("entropy")),
      set_entropy(settings.real("set_entropy")),
      value_weight(settings.real("value_weight")),
      max_gradient_norm(settings.real("max_gradient_norm")),
      rate(settings.real("rate")),
      actor_rate_factor(settings.real("actor_rate_factor")),
      cloning_rate(settings.real("cloning_rate")),
      half_life(settings.real("half_life")),
      averaging(settings.real("averaging")),
      initial_gate(settings.real("initial_gate")),
      greedy(settings.flag("greedy")),
      shares_weights(settings.flag("share_weights")),
      imitation(rl::ImitationConfig::read(settings)) {}

}  // namespace dialgym::ppo
