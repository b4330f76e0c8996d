#include "memory_estimate.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include <dialgym/format.hpp>

#include "feature_summary.hpp"
#include "memory_limit/memory_limit.hpp"
#include "nn/mlp.hpp"

namespace dialgym::cas_gan {
namespace {

// A part of the estimate, and the options that decide it.
struct Term {
  double bytes;
  std::string options;
};

// The conversion to double comes first, so that the product cannot overflow.
double multiply(std::initializer_list<std::size_t> factors) {
  double product = 1;
  for (const std::size_t factor : factors) product *= static_cast<double>(factor);
  return product;
}

// A trained parameter is saved with Adam's two moments, and has a gradient and frozen copies.
constexpr double floats_per_parameter = (3 * saved_state_overhead) + 5;

// The activations and gradients of the generator's pass over `count` sequences, in floats.
double estimate_generator_pass(const GeneratorConfig& config, std::size_t count, std::size_t length) {
  return multiply({count, length, (24 * config.units) + (config.graph ? 2 * length : 0)});
}

}  // namespace

void check_training_memory(const Config& config, const TaskSpec& task, const Layout& features,
                           const nn::SequenceShape& shape, std::size_t corpus_size) {
  const std::size_t token_count = shape.token_count + 1;
  const std::size_t units = config.generator.units;
  const std::size_t hidden = config.actor.hidden;
  const std::size_t action_count = task.actions.size();
  const std::size_t summary_width = FeatureSummary(features, task.max_turns).width();
  const auto max_turns = static_cast<std::size_t>(task.max_turns);
  const CorpusConfig& corpus = config.corpus;
  const PolicyGradientConfig& policy = config.policy_gradient;
  const std::size_t episode_count = policy.enabled ? std::max(policy.replay, policy.update_every) : 0;
  const std::string episode_options =
      format_text("policy.replay={} policy.update_every={}", policy.replay, policy.update_every);
  const std::size_t expert_count = policy.imitation.dialogue_count;

  // What stays allocated.
  const double generator_parameters = multiply({units, (2 * token_count) + (9 * units)});
  const std::size_t stage_count =
      2 + (corpus.stage_every > 0 ? (corpus.epochs + corpus.rounds) / corpus.stage_every : 0);
  std::vector<Term> terms{
      // Pre-training has two more optimisers.
      {sizeof(float) * generator_parameters * (floats_per_parameter + 4), format_text("policy.units={}", units)},
      {sizeof(float) * generator_parameters * saved_state_overhead * static_cast<double>(stage_count),
       format_text("policy.units={} policy.epochs={} policy.rounds={} policy.stage_every={}", units, corpus.epochs,
                   corpus.rounds, corpus.stage_every)},
      {sizeof(float) * floats_per_parameter *
           (nn::count_mlp_parameters({summary_width + units, hidden, hidden, action_count + 1}) +
            nn::count_mlp_parameters({summary_width + units, hidden, hidden, 1})),
       format_text("policy.hidden={}", hidden)},
      {sizeof(float) * saved_state_overhead * multiply({episode_count, max_turns, summary_width + action_count + 4}),
       episode_options},
  };

  const auto estimate_policy_pass = [&](std::size_t count) {
    return estimate_generator_pass(config.generator, count, max_turns) +
           multiply({count, max_turns, (10 * action_count) + (6 * hidden) + (4 * summary_width)});
  };
  // A saved state is loaded with no corpus, and has finished its rounds.
  const std::size_t round_batch = corpus.rounds > 0 && corpus_size > 0 ? corpus.round_batch : 0;
  const std::size_t sample_buffer = corpus_size > 0 ? corpus.sample_buffer : 0;
  // What one phase of training allocates and frees again.
  std::vector<Term> phases{
      {nn::estimate_prefix_bytes(units, shape.max_length) * static_cast<double>(corpus_size),
       format_text("policy.units={} and a corpus of {} sequences", units, corpus_size)},
      {sizeof(float) * estimate_generator_pass(config.generator, corpus.batch, shape.max_length),
       format_text("policy.batch={} policy.units={}", corpus.batch, units)},
      {sizeof(float) * estimate_generator_pass(config.generator, round_batch, shape.max_length),
       format_text("policy.round_batch={} policy.units={}", round_batch, units)},
      {sizeof(float) * estimate_policy_pass(episode_count),
       format_text("{} policy.units={} policy.hidden={}", episode_options, units, hidden)},
      {sizeof(float) * (estimate_policy_pass(std::min(expert_count, policy.minibatch)) +
                        multiply({expert_count, max_turns, summary_width + action_count + 2})),
       format_text("policy.expert_dialogues={} policy.minibatch={}", expert_count, policy.minibatch)},
  };

  if (const AdversaryConfig& adversary = config.adversary; adversary.enabled) {
    const std::string filter_options =
        format_text("policy.widths={} policy.filters={}", adversary.widths, adversary.filters);
    const std::size_t table_width = adversary.filters * adversary.widths * (adversary.widths + 1) / 2;
    const std::size_t sequence_count = std::max(corpus.batch, episode_count);
    terms.push_back(
        {sizeof(float) * (multiply({token_count, table_width}) +
                          (floats_per_parameter * multiply({discriminator_units, token_count + table_width}))),
         filter_options});
    // A step keeps the activations of the real and the generated sequences, and the gradients of one of them.
    phases.push_back(
        {sizeof(float) * 3 *
             multiply({sequence_count, shape.max_length, adversary.widths, discriminator_units + adversary.filters}),
         format_text("{} policy.batch={} {}", filter_options, corpus.batch, episode_options)});
    terms.push_back({nn::estimate_prefix_bytes(units, shape.max_length) * static_cast<double>(sample_buffer),
                     format_text("policy.sample_buffer={}", sample_buffer)});
    const std::size_t rollouts = adversary.scores_windows ? 0 : adversary.rollouts;
    const double prefix_count =
        std::max(multiply({round_batch, shape.max_length}), multiply({episode_count, max_turns}));
    phases.push_back({nn::estimate_prefix_bytes(units, shape.max_length) * prefix_count * static_cast<double>(rollouts),
                      format_text("policy.rollouts={} policy.units={} policy.round_batch={} {}", rollouts, units,
                                  round_batch, episode_options)});
  }

  terms.push_back(std::ranges::max(phases, {}, &Term::bytes));
  double total_bytes = 0;
  for (const Term& term : terms) total_bytes += term.bytes;
  check_memory_limit(total_bytes, format_text("{} with {} tokens, sequences of {} and {} inputs",
                                              std::ranges::max(terms, {}, &Term::bytes).options, shape.token_count,
                                              shape.max_length, summary_width));
}

void check_generation_memory(const GeneratorConfig& config, const nn::SequenceShape& shape,
                             std::size_t sequence_count) {
  check_memory_limit(nn::estimate_prefix_bytes(config.units, shape.max_length) * static_cast<double>(sequence_count),
                     format_text("{} sequences with policy.units={}", sequence_count, config.units));
}

}  // namespace dialgym::cas_gan
