#include <map>

#include <dialgym/abi/token_slots.h>

#include "cas-gan/corpus_training.hpp"
#include "small_networks.hpp"

namespace dialgym::cas_gan {
namespace {

using nn::to_vector;
using testing::FloatNear;
using testing::Pointwise;

// The graph written out: its adjacency matrix, and each node's value as a mixture of the tokens'.
std::pair<Tensor, Tensor> build_graph(const Networks& networks, std::span<const Token> tokens, bool structured) {
  const std::int64_t count = std::ssize(tokens);
  std::map<std::string, std::vector<std::int64_t>> hubs;
  for (const auto [position, token] : std::views::enumerate(tokens)) {
    const std::int32_t slot = networks.task.actions[token].slot;
    if (!structured) hubs[format_text("segment {}", position / 5)].push_back(position);
    if (slot == DG_NONE) continue;
    hubs[format_text("slot {}", slot)].push_back(position);
    hubs[format_text("subtask {}", networks.task.slots[slot].subtask)].push_back(position);
  }
  const Tensor prototype = networks.generator.parameters()[0].detach();
  const Tensor edges = prototype.new_zeros({count + std::ssize(hubs), count + std::ssize(hubs)});
  const Tensor nodes = prototype.new_zeros({edges.size(0), count});
  std::int64_t node = 0;
  for (; node < count; ++node) {
    nodes[node][node] = 1;
    for (std::int64_t other = std::max(0L, node - 2); other < node; ++other) edges[node][other] = 1;
  }
  for (const auto& members : std::views::values(hubs)) {
    for (const std::int64_t member : members) {
      edges[node][member] = 1;
      nodes[node][member] = 1.0 / static_cast<double>(members.size());
    }
    ++node;
  }
  return {edges.add(edges.t()), nodes};
}

// Kipf and Welling's layer on the graph of these tokens, at the last one, before the weights.
Tensor compute_last_row(const Networks& networks, std::span<const Token> tokens, bool structured) {
  const auto [edges, nodes] = build_graph(networks, tokens, structured);
  const Tensor linked = edges.add(edges.new_ones({edges.size(0)}).diag());
  const Tensor scale = linked.sum(1).rsqrt().diag();
  return scale.mm(linked).mm(scale).mm(nodes)[std::ssize(tokens) - 1];
}

const Sequence example{1, 5, 0, 3, 2, 1, 7, 4, 6, 6, 3, 1};

TEST(Graph, ConvolutionIsARowOfTheNormalisedAdjacencyMatrix) {
  for (const bool structured : {true, false}) {
    const SmallNetworks networks(8, 12, structured, create_graph_config(4));
    const Graph graph(networks.vocabulary.tokens(), 2);
    for (std::size_t length = 1; length <= example.size(); ++length) {
      const std::span tokens = std::span(example).first(length);
      std::vector<float> weights(length, NAN);
      graph.compute_convolution_weights(tokens, weights);
      EXPECT_THAT(weights, Pointwise(FloatNear(1e-6F), to_vector(compute_last_row(networks, tokens, structured))));
    }
  }
}

TEST(Graph, PenaltyIsTheSumOverEdgesOfTheLayersSquaredDifferences) {
  for (const bool structured : {true, false}) {
    const SmallNetworks networks(8, 12, structured, create_graph_config(4, 0.5));
    const std::vector<Tensor>& parameters = networks.generator.parameters();
    const std::vector<Sequence> sequences{example, {2}, {3, 3, 1, 0}};
    double sum = 0;
    for (const Sequence& sequence : {sequences[0], sequences[2]}) {
      const std::span read = std::span(sequence).first(sequence.size() - 1);
      const Tensor values = parameters[0].new_zeros({std::ssize(read), 4});
      for (std::int64_t index = 0; index < values.size(0); ++index) {
        const std::vector<std::int64_t> seen(read.begin(), read.begin() + index + 1);
        const Tensor embedded = parameters[0].index_select(0, networks.backend.wrap_indices(seen));
        values[index] =
            compute_last_row(networks, read.first(seen.size()), structured).matmul(embedded.mm(parameters[5])).tanh();
      }
      const auto [edges, nodes] = build_graph(networks, read, structured);
      const Tensor all = nodes.mm(values);
      sum += all.unsqueeze(0).sub(all.unsqueeze(1)).square().sum(2).mul(edges).sum().item<double>() / 2;
    }
    EXPECT_GT(sum, 0.1);
    EXPECT_NEAR(networks.generator.forward(sequences).penalty.item<double>(), 0.5 * sum / 17, 1e-6);
  }
}

TEST(Generator, FrozenLikelihoodIsLibTorchs) {
  // Neither the tokens nor the units fill whole blocks of the kernels.
  for (const GeneratorConfig config : {create_graph_config(37), GeneratorConfig{.units = 5}}) {
    const SmallNetworks networks(75, 30, true, config);
    const LanguageModel model = networks.generator.freeze();
    const std::vector<Sequence> samples = model.sample(1, 40);
    const Tensor all = networks.generator.compute_logits(networks.generator.forward(samples).hidden).log_softmax(1);
    std::int64_t row = 0;
    for (const auto [sample, likelihood] : std::views::zip(samples, model.score(samples))) {
      double expected = 0;
      for (const Token token : sample) expected += all[row++][token].item<double>();
      EXPECT_NEAR(likelihood.log_probability, expected, 2e-4);
      EXPECT_EQ(likelihood.predictions, sample.size());
    }
    EXPECT_EQ(model.sample(1, 3), std::vector(samples.begin(), samples.begin() + 3));
  }
}

TEST(Generator, TemperatureDividesTheLogits) {
  const SmallNetworks networks(75, 30, true, create_graph_config(8));
  const Generator& generator = networks.generator;
  const LanguageModel model = generator.freeze(Generator::apply_temperature(generator.create_snapshot(), 0.5));
  const std::vector<Sequence> samples = model.sample(1, 1);
  const Tensor log_probabilities = generator.compute_logits(generator.forward(samples).hidden).mul(2).log_softmax(1);
  double expected = 0;
  for (const auto [row, token] : std::views::enumerate(samples[0]))
    expected += log_probabilities[row][token].item<double>();
  EXPECT_NEAR(model.score(samples)[0].log_probability, expected, 2e-4);
}

TEST(CorpusSplit, PartitionsTheSequences) {
  std::vector<Sequence> sequences(25);
  for (Token token = 0; token < 25; ++token) sequences[token] = {token};
  EXPECT_EQ(split_corpus(sequences, 0, 1).training, sequences);
  CorpusSplit split = split_corpus(sequences, 0.1, 1);
  EXPECT_EQ(split.validation.size(), 3U);
  EXPECT_NE(split.validation, split_corpus(sequences, 0.1, 2).validation);
  split.training.append_range(split.validation);
  EXPECT_THAT(split.training, testing::UnorderedElementsAreArray(sequences));
}

TEST(Generator, LossAndPenaltyHaveTheirFiniteDifferences) {
  SmallNetworks networks(75, 12, true, create_graph_config(37, 0.05));
  const std::vector<Sequence> samples = networks.generator.freeze().sample(2, 5);
  const Sequence targets(std::from_range, samples | std::views::join);
  const std::vector<float> advantages = to_vector(networks.backend.sample_normal({std::ssize(targets)}));
  const auto loss = [&] {
    const auto [hidden, penalty] = networks.generator.forward(samples);
    return compute_token_loss(networks.generator, hidden, targets, advantages).add(penalty);
  };
  networks.expect_gradients(nn::compute_gradients(loss(), networks.generator.parameters()),
                            [&] { return loss().item<double>(); });
}

std::vector<Sequence> enumerate_sequences(const SequenceShape& shape, const Sequence& prefix = {}) {
  if (shape.is_complete(prefix)) return {prefix};
  std::vector<Sequence> all;
  for (Token token = 0; std::cmp_less(token, shape.output_count()); ++token) {
    Sequence longer = prefix;
    longer.push_back(token);
    all.append_range(enumerate_sequences(shape, longer));
  }
  return all;
}

TEST(Generator, SamplesFollowItsLikelihood) {
  const SmallNetworks networks(3, 2, true, create_graph_config(8));
  const LanguageModel model = networks.generator.freeze();
  constexpr std::size_t draws = 40'000;
  std::map<Sequence, double> frequencies;
  for (const Sequence& sample : model.sample(3, draws)) frequencies[sample] += 1.0 / draws;
  const std::vector<Sequence> all = enumerate_sequences(model.shape());
  double total = 0;
  for (const auto [sequence, likelihood] : std::views::zip(all, model.score(all))) {
    const double probability = std::exp(likelihood.log_probability);
    EXPECT_NEAR(frequencies[sequence], probability, 4 * std::sqrt(probability / draws));
    total += probability;
  }
  EXPECT_NEAR(total, 1, 1e-5);
}

// Over all sequences, equation 9 with many roll-outs is the gradient of equation 2, the expected score.
TEST(PolicyGradient, IsThatOfTheExactExpectedScore) {
  SmallNetworks networks(3, 2, true, create_graph_config(8));
  const std::vector<Sequence> all = enumerate_sequences(networks.generator.shape());
  const std::vector<float> scores = to_vector(networks.discriminator.compute_logits(all, false).sigmoid());
  // The probability of a prefix, and its share of the expected score.
  const auto sum_over_completions = [&](std::span<const Token> prefix) {
    std::pair<double, double> sums;
    for (const auto [sequence, likelihood, score] :
         std::views::zip(all, networks.generator.freeze().score(all), scores)) {
      if (!std::ranges::starts_with(sequence, prefix)) continue;
      sums.first += std::exp(likelihood.log_probability);
      sums.second += std::exp(likelihood.log_probability) * score;
    }
    return sums;
  };
  std::vector<std::vector<float>> values;
  const auto estimates =
      estimate_prefix_values(networks.generator.freeze(), networks.discriminator.freeze(), {2000}, all, 4);
  for (const auto [sequence, estimate] : std::views::zip(all, estimates)) {
    std::vector<float>& exact = values.emplace_back();
    for (std::size_t length = 1; length <= sequence.size(); ++length) {
      const auto [probability, share] = sum_over_completions(std::span(sequence).first(length));
      exact.push_back(static_cast<float>(share / probability));
    }
    EXPECT_THAT(estimate, Pointwise(FloatNear(0.01F), exact));
  }

  subtract_baselines(values);
  const Sequence targets(std::from_range, all | std::views::join);
  std::vector<float> advantages;
  constexpr double scale = 30;  // Lifts the gradients well above the tolerance for rounding.
  for (const auto [sequence, actual] : std::views::zip(all, values)) {
    const double weight = scale * sum_over_completions(sequence).first * static_cast<double>(targets.size());
    for (const float advantage : actual) advantages.push_back(static_cast<float>(weight * advantage));
  }
  const std::vector<Tensor> gradients = nn::compute_gradients(
      compute_token_loss(networks.generator, networks.generator.forward(all).hidden, targets, advantages),
      networks.generator.parameters());
  for (const Tensor& gradient : gradients) EXPECT_GT(gradient.norm().item<double>(), 0.02);
  networks.expect_gradients(gradients, [&] { return -scale * sum_over_completions({}).second; });
}

TEST(ScheduledSampling, ReplacesTheGivenFractionOfInputs) {
  const SmallNetworks networks(75, 12, true, create_graph_config(8));
  const Sequence sequence = networks.generator.shape().append_end_token(example);
  Random random(5);
  double changed = 0;
  for (const Sequence& inputs :
       apply_scheduled_sampling(networks.generator.freeze(), std::vector(500, sequence), 0.2, random)) {
    ASSERT_EQ(inputs.size(), sequence.size());
    EXPECT_EQ(std::ranges::find(inputs, sequence.back()), inputs.end() - 1);
    for (const auto [token, truth] : std::views::zip(inputs, sequence)) changed += token != truth ? 1 : 0;
  }
  EXPECT_NEAR(changed / (500 * 12), 0.2 * 74 / 76, 0.02);
}

TEST(Vocabulary, KeepsTheUsersTokensOnlyIfAsked) {
  const SmallNetworks networks(2, 4, true, create_graph_config(4));
  const dg_token token_infos[]{{"rate", DG_NONE}, {"second", 1}, {"unlisted(stars)", DG_NONE}};
  const Sequence tokens{0, 1, 2, 2};
  const std::size_t offsets[]{0, 3, 4};
  const dg_corpus corpus{sizeof corpus, 3, token_infos, 2, offsets, tokens.data()};
  EXPECT_EQ(Vocabulary(networks.task).encode_corpus(corpus, false), (std::vector<Sequence>{{1, 2}}));
  const dg_token_slot rated_slot{"rate", 2};
  const dg_token_slots token_slots{sizeof token_slots, 1, &rated_slot};
  TaskSpec task = networks.task;
  task.extensions.push_back({DG_EXTENSION_TOKEN_SLOTS, &token_slots});
  Vocabulary vocabulary(task);
  EXPECT_EQ(vocabulary.encode_corpus(corpus, true), (std::vector<Sequence>{{2, 1, 3, 4}, {3, 4}}));
  EXPECT_THAT(vocabulary.tokens()[2], testing::FieldsAre("rate", DG_NONE, 2, 1));
  EXPECT_THAT(vocabulary.tokens()[3], testing::FieldsAre("unlisted(stars)", DG_NONE, DG_NONE, DG_NONE));
}

TEST(Vocabulary, RejectsADamagedMaximumLength) {
  const TaskSpec task{.max_turns = 4, .actions = {{"a", "a"}}};
  std::string bytes;
  Writer writer(sink_into(bytes));
  Vocabulary(task).save(writer);
  const auto load = [&] {
    Reader reader(std::as_bytes(std::span(bytes)));
    Vocabulary(task).load(reader);
  };
  EXPECT_NO_THROW(load());
  bytes[4] = 1;  // Adds 2^32 to the length.
  EXPECT_THAT(load, testing::ThrowsMessage<BadInput>(testing::HasSubstr("4294967301; expected 1..2001")));
}

}  // namespace
}  // namespace dialgym::cas_gan
