#include "generation.hpp"

#include <cmath>
#include <map>

#include <nlohmann/json.hpp>

#include <dialgym/abi/expert.h>
#include <dialgym/abi/generation.h>
#include <dialgym/abi/temperature.h>
#include <dialgym/bleu.hpp>

#include "platform/console/progress.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/training/demonstrations.hpp"

namespace dialgym::host {
namespace {

constexpr std::size_t held_out_demonstrations = 1000;
// At a lower temperature, the probabilities of held-out tokens approach the underflow limit of a float.
constexpr double min_temperature = 0.25;
constexpr double max_temperature = 10;

// For each token of `from`, the one of `to` that stands for the same, or DG_NONE.
std::vector<Token> map_tokens(std::span<const dg_token> from, std::span<const dg_token> to) {
  const auto key = [](dg_token token) {
    return std::pair<Token, std::string_view>(token.action, token.action == DG_NONE ? token.name : "");
  };
  std::map<std::pair<Token, std::string_view>, Token> indexes;
  for (std::size_t index = 0; index < to.size(); ++index) indexes.emplace(key(to[index]), static_cast<Token>(index));
  std::vector<Token> tokens;
  for (const dg_token token : from) tokens.push_back(indexes.try_emplace(key(token), DG_NONE).first->second);
  return tokens;
}

// In nats for each prediction. `call` takes the sequences, their count and the likelihoods to fill.
double compute_mean_loss(std::span<const Sequence> sequences, const Plugin& plugin, const auto& call) {
  std::vector<dg_sequence> views;
  for (const Sequence& sequence : sequences) views.emplace_back(sequence.size(), sequence.data());
  std::vector<dg_likelihood> likelihoods(views.size());
  call(views.data(), views.size(), likelihoods.data());
  double loss = 0;
  double count = 0;
  for (const auto [log_probability, predictions] : likelihoods) {
    loss -= log_probability;
    count += static_cast<double>(predictions);
  }
  if (!std::isfinite(loss / count)) plugin.throw_contract_error("gave a likelihood that is not finite");
  return loss / count;
}

double compute_mean_length(std::span<const Sequence> sequences) {
  return static_cast<double>(std::ranges::distance(sequences | std::views::join)) /
         static_cast<double>(sequences.size());
}

Bleu::Scores compute_mean_bleu(std::span<const Sequence> sequences, const auto& score) {
  Bleu::Scores means{};
  for (const Sequence& sequence : sequences) {
    const Bleu::Scores scores = score(sequence);
    for (std::size_t order = 0; order < scores.size(); ++order)
      means[order] += scores[order] / static_cast<double>(sequences.size());
  }
  return means;
}

struct Measurement {
  Json metrics;
  std::vector<Sequence> samples;
};

class GeneratorEvaluator {
 public:
  GeneratorEvaluator(const DialogueSystem& system, const dg_generation_functions& functions, const dg_corpus& held_out)
      : task_(&system.task()),
        policy_(&system.agent().plugin()),
        agent_(system.agent().handle()),
        functions_(&functions),
        generator_(functions.describe(agent_)),
        to_corpus_(map_tokens(vocabulary(), {held_out.vocabulary, held_out.token_count})),
        held_out_(sequences_of(held_out, map_tokens({held_out.vocabulary, held_out.token_count}, vocabulary()))),
        bleu_(held_out_) {
    if (generator_->stage_count == 0) policy_->throw_contract_error("describes a generator with no stage");
    if (held_out_.empty()) throw BadInput("{} has no held-out dialogue in the generator's tokens", task_->spec().id);
  }

  std::span<const dg_token> vocabulary() const { return {generator_->vocabulary, generator_->token_count}; }
  std::size_t stage_count() const { return generator_->stage_count; }

  Measurement measure_stage(std::size_t stage, const GenerationRequest& request) const {
    const auto [unit, count] = generator_->stages[stage];
    return measure(*functions_, stage, request, {{"stage", {{"unit", unit}, {"count", count}}}});
  }

  Json measure_temperature(double temperature, const GenerationRequest& request) const {
    if (std::isnan(temperature) || temperature < min_temperature || temperature > max_temperature) {
      throw BadInput("--temperatures has {}; expected {} to {}", temperature, min_temperature, max_temperature);
    }
    const auto* functions = policy_->extension<dg_temperature_functions>(DG_EXTENSION_TEMPERATURE);
    if (functions == nullptr) {
      throw BadInput("--temperatures needs the extension {}, which {} lacks", DG_EXTENSION_TEMPERATURE,
                     policy_->title());
    }
    return measure(*functions, temperature, request, {{"temperature", temperature}}).metrics;
  }

  Json describe_held_out() const {
    Json metrics{{"count", held_out_.size()}};
    metrics.update(describe(held_out_));
    return metrics;
  }

 private:
  // `selector` is the stage or the temperature that `functions` take.
  std::vector<Sequence> sample(const auto& functions, auto selector, const GenerationRequest& request) const {
    std::vector<Sequence> samples;
    const dg_sequence_sink sink{&samples, [](void* context, dg_sequence sequence) {
                                  static_cast<std::vector<Sequence>*>(context)->emplace_back(
                                      sequence.tokens, sequence.tokens + sequence.length);
                                }};
    policy_->call(functions.sample, agent_, selector, request.seed, request.count, sink);
    const auto is_token = [&](Token token) { return token >= 0 && std::cmp_less(token, generator_->token_count); };
    if (samples.size() != request.count || !std::ranges::all_of(samples | std::views::join, is_token)) {
      policy_->throw_contract_error(
          "generated another count of sequences than was asked for, or a token that it lacks");
    }
    return samples;
  }

  Measurement measure(const auto& functions, auto selector, const GenerationRequest& request, Json metrics) const {
    std::vector<Sequence> samples = sample(functions, selector, request);
    const Bleu others(samples);
    metrics.update(
        Json{{"bleu", compute_mean_bleu(samples, [&](const Sequence& sequence) { return bleu_.of(sequence); })},
             {"self_bleu",
              compute_mean_bleu(samples, [&](const Sequence& sequence) { return others.of_reference(sequence); })},
             {"held_out_nll", compute_mean_loss(held_out_, *policy_, [&](auto... arguments) {
                policy_->call(functions.score, agent_, selector, arguments...);
              })}});
    metrics.update(describe(samples));
    return {std::move(metrics), std::move(samples)};
  }

  Json describe(std::span<const Sequence> sequences) const {
    Json metrics{{"length", compute_mean_length(sequences)}};
    const Plugin& domain = task_->plugin();
    const auto* oracle = task_->extension<dg_likelihood_functions>(DG_EXTENSION_LIKELIHOOD);
    if (oracle == nullptr) return metrics;
    std::vector<Sequence> translated(std::from_range, sequences);
    for (Token& token : translated | std::views::join) {
      token = to_corpus_[static_cast<std::size_t>(token)];
      if (token == DG_NONE) throw BadInput("the generator wrote a token that {} cannot score", task_->spec().id);
    }
    metrics["oracle_nll"] = compute_mean_loss(
        translated, domain, [&](auto... arguments) { domain.call(oracle->score, task_->handle(), arguments...); });
    return metrics;
  }

  const Task* task_;
  const Plugin* policy_;
  const dg_agent* agent_;
  const dg_generation_functions* functions_;
  const dg_generator* generator_;
  std::vector<Token> to_corpus_;
  std::vector<Sequence> held_out_;
  Bleu bleu_;
};

GeneratorEvaluator make_evaluator(const DialogueSystem& system) {
  const Plugin& policy = system.agent().plugin();
  const auto* functions = policy.extension<dg_generation_functions>(DG_EXTENSION_GENERATION);
  if (functions == nullptr) {
    throw BadInput("{} does not generate dialogues; give a run of one that does", policy.title());
  }
  const Task& task = system.task();
  if (const dg_corpus* held_out = task.corpus(true); held_out != nullptr) return {system, *functions, *held_out};
  if (!task.has(DG_EXTENSION_EXPERT)) {
    throw BadInput("{} has no held-out corpus to compare with, and no expert to make one", task.spec().id);
  }
  const Demonstrations demonstrations(task, {system.config().seed, Split::validation, 0, held_out_demonstrations});
  return {system, *functions, demonstrations.corpus()};
}

}  // namespace

Json evaluate_generator(const DialogueSystem& system, const GenerationRequest& request) {
  const GeneratorEvaluator evaluator = make_evaluator(system);
  Json report{{"task", system.task().spec().id},
              {"policy", system.agent().plugin().id()},
              {"seed", request.seed},
              {"count", request.count},
              {"held_out", evaluator.describe_held_out()}};
  const std::size_t stages = evaluator.stage_count();
  const std::size_t temperature_count = request.temperatures.size();
  Progress progress("measuring", temperature_count + stages);
  Json temperature_curve = Json::array();
  for (const double temperature : request.temperatures) {
    temperature_curve.push_back(evaluator.measure_temperature(temperature, request));
    progress.show(temperature_curve.size());
  }
  Json curve = Json::array();
  std::vector<Sequence> samples;
  for (std::size_t stage = request.curve ? 0 : stages - 1; stage < stages; ++stage) {
    Measurement measurement = evaluator.measure_stage(stage, request);
    curve.push_back(std::move(measurement.metrics));
    samples = std::move(measurement.samples);
    progress.show(temperature_count + stage + 1);
  }
  report.update(curve.back());
  if (request.curve) report["curve"] = curve;
  if (temperature_count > 0) report["temperature_curve"] = temperature_curve;
  Json& dialogues = report["dialogues"] = Json::array();
  for (const Sequence& sample : samples | std::views::take(request.shown)) {
    Json& names = dialogues.emplace_back(Json::array());
    for (const Token token : sample) names.push_back(evaluator.vocabulary()[static_cast<std::size_t>(token)].name);
  }
  return report;
}

}  // namespace dialgym::host
