#include "config.hpp"

namespace dialgym::cas_gan {
namespace {

std::vector<Option> create_options(bool adversary) {
  std::vector<Option> options{
      Option::flag("graph", true, "Convolve over the graph of the sequence so far. Without it, this is SeqGAN."),
      Option::flag("adversary", adversary, "Learn from a discriminator too."),
      Option::flag("reinforcement", true, "Learn from the task's dialogues. Without it, only the corpus is used."),

      Option::flag("user_tokens", false, "Model the user's tokens of the corpus as well as the task's actions."),
      Option::integer("units", 32, 1, 512, "The size of the generator's embeddings, graph convolution and LSTM."),
      Option::integer("window", 3, 0, 100, "Tokens at most this far apart are linked in the graph."),
      Option::real("laplacian", 0.001, 0, 100, "The weight of the graph's Laplacian penalty."),

      Option::integer("demonstrations", 200, 0, 1e6,
                      "On a task with no corpus, how many training dialogues of its handcrafted policy make one."),
      Option::integer("epochs", 115, 0, 1e5, "Epochs of pre-training by maximum likelihood."),
      Option::real("validation_fraction", 0, 0, 0.5,
                   "The fraction of the corpus that is held out, to select the epoch and measure the AUC."),
      Option::integer("early_stopping", 3, 1, 1e5,
                      "With a validation_fraction, stop after this many epochs without a lower validation NLL."),
      Option::integer("batch", 64, 1, 4096, "Sequences of the corpus in a step of pre-training or the discriminator."),
      Option::real("pretraining_rate", 0.002, 0, 1, "Adam's learning rate in pre-training."),
      Option::real("curriculum", 0.002, 0, 1,
                   "Scheduled sampling: each epoch, the share of true inputs falls by this."),
      Option::integer("rounds", 0, 0, 1e6, "Rounds of adversarial training on the corpus alone, after pre-training."),
      Option::integer("round_batch", 512, 1, 16384, "Sequences that the generator samples in each round."),
      Option::real("round_rate", 0.002, 0, 1, "The generator's learning rate in adversarial rounds."),
      Option::flag("round_baseline", true, "In adversarial rounds, use the value of a token's prefix as its baseline."),
      Option::flag("constant_reward", false,
                   "A control: in adversarial rounds, reward every token with 1, with no baseline."),
      Option::integer("stage_every", 0, 0, 1e6,
                      "Keep the generator every so many epochs and rounds, for `generate --curve`; 0 for never."),

      Option::integer("widths", 5, 1, 20, "The discriminator has filters of each width from 1 to this."),
      Option::integer("filters", 100, 1, 200, "The discriminator's number of filters of each width."),
      Option::choice(
          "pooling", "max", "max|none",
          "The discriminator's pooling. With none, each window's score rewards its last token, without roll-outs."),
      Option::real("dropout", 0.25, 0, 0.9, "The share of the discriminator's features dropped in training."),
      Option::real("l2", 0.01, 0, 100, "The penalty on the discriminator's squared output weights."),
      Option::real("embedding_l2", 0, 0, 100, "The L2 penalty on the discriminator's embeddings."),
      Option::integer(
          "sample_buffer", 0, 0, 1e6,
          "On the corpus, the discriminator trains on this many of the generator's latest samples; 0 for new ones."),
      Option::real("discriminator_rate", 0.001, 0, 1, "The discriminator's learning rate."),
      Option::integer("first_discriminator_steps", 20, 0, 1e6,
                      "The discriminator's gradient steps against the pre-trained generator."),
      Option::integer("discriminator_steps", 1, 0, 1e4, "The discriminator's gradient steps in each round or update."),
      Option::integer("rollouts", 4, 1, 64, "Completions that value each prefix."),
      Option::real("bleu", 0, 0, 1, "The share of a completion's score that is its BLEU-4 against the corpus."),

      Option::integer("hidden", 64, 1, 4096, "Units in each of two layers that read the features, and the baseline's."),
      Option::real("prior", 1, 0, 10, "The initial weight of the generator's log-probabilities in a decision."),
      Option::real("floor", 0.3, 1e-6, 100,
                   "Added to each of the generator's probabilities, as a fraction of the uniform probability."),
      Option::flag("greedy", true, "Evaluation takes the most probable action, instead of sampling one."),

      Option::integer("update_every", 32, 1, 1e4, "Dialogues between updates."),
      Option::integer("replay", 128, 1, 1e4,
                      "An update draws from this many of the latest dialogues, or all new ones."),
      Option::integer("steps", 6, 1, 1000, "Gradient steps in an update."),
      Option::integer("minibatch", 32, 1, 1e4, "Dialogues in a gradient step."),
      Option::real("rate", 0.003, 0, 1, "The learning rate of the layers that read the features."),
      Option::real("generator_rate", 0.0002, 0, 1, "The generator's learning rate in reinforcement learning."),
      Option::real("half_life", 2000, 1, 1e9, "After this many dialogues both rates and `entropy` are halved."),
      Option::real("clip", 0.2, 0, 100, "The clipping range of the probability ratio, as in PPO."),
      Option::real("entropy", 0.02, 0, 10, "The weight of the entropy bonus."),
      Option::real("discount", 0.99, 0, 1, "The discount factor."),
      Option::real("lambda", 0.8, 0, 1, "The λ of the λ-returns; 1 is REINFORCE's Monte Carlo return."),
      Option::real("warm_up", 1000, 0, 1e9, "Dialogues over which the cost of a turn grows to its full size."),
      Option::real("task_weight", 10, 0, 1e6,
                   "The weight of the task's largest reward, relative to a discriminator score of 1."),
  };
  options.append_range(rl::ImitationConfig::schema());
  // Sampling and the softmax run on the processor.
  for (const Option& option : nn::BackendOptions::schema()) {
    if (option.name != "device") options.push_back(option);
  }
  return options;
}

}  // namespace

Config Config::read(const Settings& settings) {
  const auto flag = [&](const char* name) { return settings.flag(name); };
  const auto count = [&](const char* name) { return settings.count(name); };
  const auto real = [&](const char* name) { return settings.real(name); };
  return {
      .generator = {flag("user_tokens"), count("units"), flag("graph"), count("window"), real("laplacian")},
      .corpus = {count("epochs"), count("batch"), real("pretraining_rate"), real("curriculum"), count("rounds"),
                 real("round_rate"), flag("round_baseline"), count("stage_every"), real("validation_fraction"),
                 count("early_stopping"), count("round_batch"), flag("constant_reward"), count("sample_buffer")},
      .adversary = {flag("adversary"), count("widths"), count("filters"), real("dropout"), real("l2"),
                    real("discriminator_rate"), count("first_discriminator_steps"), count("discriminator_steps"),
                    count("rollouts"), real("bleu"), settings.text("pooling") == "none", real("embedding_l2")},
      .actor = {count("hidden"), real("prior"), real("floor"), flag("greedy")},
      .policy_gradient = {flag("reinforcement"), count("update_every"), count("replay"), count("steps"),
                          count("minibatch"), real("rate"), real("generator_rate"), real("half_life"), real("clip"),
                          real("entropy"), real("discount"), real("lambda"), real("warm_up"), real("task_weight"),
                          rl::ImitationConfig::read(settings)},
      .backend = {"cpu", settings.text("precision"), static_cast<int>(settings.integer("threads"))},
  };
}

About describe_policy(std::string_view id) {
  const bool adversary = id == "cas-gan";
  About description{
      .id = std::string(id),
      .version = "2",
      .summary = adversary ? "A graph and recurrent generator, pre-trained on a corpus, with a CNN as its adversary."
                           : "The generator of cas-gan, trained by REINFORCE on the task's reward alone.",
      .options = create_options(adversary),
      .presets = {{"mle", "Pre-training alone, with no graph.",
                   "graph=false adversary=false reinforcement=false floor=1e-6 greedy=false"}},
  };
  if (adversary) {
    description.presets.push_back({"seqgan", "With no graph.", "graph=false"});
    description.presets.push_back(
        {"oracle", "The paper's experiment on oracle/lstm.",
         "pretraining_rate=0.01 laplacian=0.1 validation_fraction=0.1 early_stopping=1 "
         "pooling=none widths=2 filters=32 dropout=0 l2=0 embedding_l2=3e-6 discriminator_rate=0.005 "
         "sample_buffer=40000 first_discriminator_steps=3000 discriminator_steps=3 "
         "rounds=16 round_batch=1024 round_rate=0.002 stage_every=8"});
  }
  return description;
}

}  // namespace dialgym::cas_gan
