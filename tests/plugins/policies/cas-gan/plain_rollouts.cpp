#include "plain_rollouts.hpp"

#include <ATen/ops/lstm_cell.h>
#include <ATen/ops/searchsorted.h>
#include <c10/core/GradMode.h>

namespace dialgym::cas_gan {
namespace {

TaskSpec create_task(std::size_t tokens, std::int32_t max_turns, bool structured) {
  TaskSpec task{.max_turns = max_turns, .slots = {{"date", 0}, {"city", 0}, {"stars", 1}}};
  for (std::int32_t token = 0; std::cmp_less(token, tokens); ++token) {
    task.actions.push_back({std::to_string(token), "act", structured ? (token % 4) - 1 : DG_NONE});
  }
  return task;
}

// Unstructured text has a fixed length, as the oracle's has.
Vocabulary create_vocabulary(const TaskSpec& task, bool structured) {
  Vocabulary vocabulary(task);
  if (structured) return vocabulary;
  const dg_token token_info{"0", 0};
  const Sequence tokens(static_cast<std::size_t>(task.max_turns));
  const std::size_t offsets[]{0, tokens.size()};
  vocabulary.encode_corpus({sizeof(dg_corpus), 1, &token_info, 1, offsets, tokens.data()}, false);
  return vocabulary;
}

struct Completion {
  std::size_t sequence;
  Sequence tokens;
  Random random;
};

// The LSTM's input once each completion has `length` tokens.
Tensor compute_inputs(const Networks& networks, const Graph& graph, std::span<Completion* const> active,
                      std::size_t length) {
  const std::vector<Tensor>& parameters = networks.generator.parameters();
  std::vector<std::int64_t> last;
  for (const Completion* completion : active) {
    last.push_back(length == 0 ? networks.generator.shape().boundary() : completion->tokens[length - 1]);
  }
  Tensor inputs = parameters[0].index_select(0, networks.backend.wrap_indices(last));
  if (!networks.config.graph || length == 0) return inputs;
  std::vector<std::int64_t> all;
  std::vector<float> weights(active.size() * length);
  for (const Completion* completion : active) {
    graph.compute_convolution_weights(std::span(completion->tokens).first(length),
                                      std::span(weights).subspan(all.size(), length));
    all.append_range(std::span(completion->tokens).first(length));
  }
  const std::int64_t rows = std::ssize(active);
  const Tensor nodes =
      parameters[0].index_select(0, networks.backend.wrap_indices(all)).view({rows, -1, inputs.size(1)});
  const Tensor mixed = networks.backend.wrap_floats(weights, {rows, 1, nodes.size(1)}).bmm(nodes).squeeze(1);
  return inputs.add(mixed.mm(parameters[5]).tanh());
}

void complete(const Networks& networks, const Graph& graph, std::vector<Completion*> active) {
  const std::vector<Tensor>& parameters = networks.generator.parameters();
  const std::vector<Tensor> gates = parameters[1].chunk(2, 1);
  Tensor hidden = parameters[0].new_zeros({std::ssize(active), parameters[0].size(1)});
  Tensor cells = hidden.clone();
  for (std::size_t length = 0; !active.empty(); ++length) {
    std::tie(hidden, cells) = at::lstm_cell(compute_inputs(networks, graph, active, length), {hidden, cells}, gates[0],
                                            gates[1], parameters[2]);
    if (length < active.front()->tokens.size()) continue;
    std::vector<float> uniform;
    uniform.reserve(active.size());
    for (Completion* completion : active) uniform.push_back(static_cast<float>(completion->random.uniform()));
    const Tensor sums = networks.generator.compute_logits(hidden).softmax(1).cumsum(1);
    const Tensor sampled = at::searchsorted(sums, networks.backend.wrap_floats(uniform, {std::ssize(active), 1}))
                               .clamp_max(sums.size(1) - 1);
    std::vector<std::int64_t> rows;
    std::vector<Completion*> still_active;
    for (const auto [row, completion] : std::views::enumerate(active)) {
      completion->tokens.push_back(static_cast<Token>(sampled.const_data_ptr<std::int64_t>()[row]));
      if (networks.generator.shape().is_complete(completion->tokens)) continue;
      rows.push_back(row);
      still_active.push_back(completion);
    }
    active = still_active;
    if (active.empty()) return;
    hidden = hidden.index_select(0, networks.backend.wrap_indices(rows));
    cells = cells.index_select(0, networks.backend.wrap_indices(rows));
  }
}

}  // namespace

Networks::Networks(std::size_t tokens, std::int32_t max_turns, bool structured, const GeneratorConfig& generator_config,
                   const AdversaryConfig& adversary_config)
    : config(generator_config),
      task(create_task(tokens, max_turns, structured)),
      vocabulary(create_vocabulary(task, structured)),
      generator(config, vocabulary, backend),
      discriminator(adversary_config, vocabulary.shape().boundary(), backend) {}

std::vector<std::vector<float>> estimate_baseline_prefix_values(const Networks& networks, std::size_t rollouts,
                                                                std::span<const Sequence> sequences,
                                                                std::uint64_t seed) {
  const c10::NoGradGuard no_grad;
  const Graph graph(networks.vocabulary.tokens(), networks.config.window);
  const auto scores = [&](std::span<const Sequence> complete_sequences) {
    return nn::to_vector(networks.discriminator.compute_logits(complete_sequences, false).sigmoid());
  };
  std::vector<std::vector<float>> values(sequences.size());
  for (std::size_t length = 1;; ++length) {
    std::vector<Completion> completions;
    for (std::size_t index = 0; index < sequences.size(); ++index) {
      if (length >= sequences[index].size()) continue;
      values[index].push_back(0);
      for (std::size_t rollout = 0; rollout < rollouts; ++rollout) {
        completions.emplace_back(index, Sequence(std::from_range, std::span(sequences[index]).first(length)),
                                 Random(derive_seed(derive_seed(derive_seed(seed, index), length - 1), rollout)));
      }
    }
    if (completions.empty()) break;
    complete(networks, graph,
             {std::from_range, completions | std::views::transform([](auto& completion) { return &completion; })});
    const std::vector<Sequence> complete_sequences(std::from_range,
                                                   completions | std::views::transform(&Completion::tokens));
    for (const auto [completion, score] : std::views::zip(completions, scores(complete_sequences))) {
      values[completion.sequence].back() += score / static_cast<float>(rollouts);
    }
  }
  for (const auto [actual, score] : std::views::zip(values, scores(sequences))) actual.push_back(score);
  return values;
}

}  // namespace dialgym::cas_gan
