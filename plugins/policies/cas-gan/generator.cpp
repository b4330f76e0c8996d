#include "generator.hpp"

#include <algorithm>
#include <cmath>

#include <ATen/ops/lstm.h>

namespace dialgym::cas_gan {
namespace {

std::span<const float> as_span(const Tensor& tensor) {
  return {tensor.const_data_ptr<float>(), static_cast<std::size_t>(tensor.numel())};
}

void add_scaled(float factor, const float* row, std::span<float> sums) {
  for (std::size_t unit = 0; unit < sums.size(); ++unit) sums[unit] += factor * row[unit];
}

}  // namespace

Generator::Generator(const GeneratorConfig& config, const Vocabulary& vocabulary, Backend& backend)
    : config_(config), shape_(vocabulary.shape()), backend_(&backend) {
  constexpr double deviation = 0.1;  // As in SeqGAN.
  const auto units = static_cast<std::int64_t>(config.units);
  const auto output_count = static_cast<std::int64_t>(shape_.output_count());
  parameters_ = {backend.sample_normal({shape_.boundary() + 1, units}, deviation),
                 backend.sample_normal({4 * units, 2 * units}, deviation), backend.sample_normal({4 * units}, 0),
                 backend.sample_normal({output_count, units}, deviation), backend.sample_normal({output_count}, 0)};
  if (config.graph) {
    graph_ = std::make_shared<const Graph>(vocabulary.tokens(), config.window);
    parameters_.push_back(backend.sample_normal({units, units}, deviation));
  }
  for (const Tensor& parameter : parameters_) parameter.requires_grad_();
}

std::pair<Tensor, Tensor> Generator::convolve(std::span<const Sequence> sequences, const Tensor& inputs) const {
  const auto length = static_cast<std::size_t>(inputs.size(1));
  const Tensor convolution_weights = inputs.new_zeros({inputs.size(0), inputs.size(1), inputs.size(1)});
  const Tensor laplacian = convolution_weights.clone();
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    const std::span tokens = std::span(sequences[index]).first(sequences[index].size() - 1);
    const std::size_t offset = (index * length * length) + length + 1;  // The boundary is no node.
    for (std::size_t count = 1; count <= tokens.size(); ++count) {
      graph_->compute_convolution_weights(
          tokens.first(count), {convolution_weights.data_ptr<float>() + offset + ((count - 1) * length), count});
    }
    if (!tokens.empty()) graph_->add_laplacian(tokens, laplacian.data_ptr<float>() + offset, length);
  }
  const Tensor values = convolution_weights.bmm(inputs).matmul(parameters_[convolution]).tanh();
  return {values, laplacian.bmm(values).mul(values).sum()};
}

Generator::Output Generator::forward(std::span<const Sequence> sequences) const {
  const std::size_t length = std::ranges::max(sequences | std::views::transform(&Sequence::size));
  std::vector<std::int64_t> tokens(sequences.size() * length, shape_.boundary());
  std::vector<std::int64_t> rows;
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    const Sequence& sequence = sequences[index];
    std::copy(sequence.begin(), sequence.end() - 1, tokens.data() + (index * length) + 1);
    for (std::size_t position = 0; position < sequence.size(); ++position) {
      rows.push_back(static_cast<std::int64_t>((index * length) + position));
    }
  }
  const auto units = static_cast<std::int64_t>(config_.units);
  const std::int64_t count = std::ssize(sequences);
  Tensor inputs =
      parameters_[embeddings].index_select(0, backend_->wrap_indices(tokens).clone()).view({count, -1, units});
  Tensor penalty = inputs.new_zeros({});
  if (graph_) {
    const auto [values, laplacian_form] = convolve(sequences, inputs);
    inputs = inputs.add(values);
    penalty = laplacian_form.mul(config_.laplacian / static_cast<double>(rows.size()));
  }
  const Tensor initial_state = inputs.new_zeros({1, count, units});
  const std::vector weights{parameters_[gates].narrow(1, 0, units).contiguous(),
                            parameters_[gates].narrow(1, units, units).contiguous(), parameters_[gate_biases],
                            inputs.new_zeros({4 * units})};
  const Tensor hidden =
      std::get<0>(at::lstm(inputs, {initial_state, initial_state}, weights, /*has_biases=*/true, /*num_layers=*/1,
                           /*dropout=*/0, /*train=*/true, /*bidirectional=*/false,
                           /*batch_first=*/true));
  return {hidden.reshape({-1, units}).index_select(0, backend_->wrap_indices(rows).clone()), penalty};
}

Tensor Generator::compute_logits(const Tensor& hidden) const {
  return parameters_[output_biases].addmm(hidden, parameters_[outputs].t());
}

Tensor Generator::compute_loss(const Tensor& hidden, std::span<const Token> targets,
                               std::span<const float> factors) const {
  const Tensor rows = hidden.contiguous();
  const auto gradients = nn::Softmax(as_span(parameters_[outputs]), as_span(parameters_[output_biases]))
                             .compute_gradients(as_span(rows), targets, factors);
  // A linear surrogate with the same gradients passes them to autograd.
  const auto compute_term = [&](const Tensor& tensor, std::span<const float> gradient) {
    return tensor.flatten().dot(backend_->wrap_floats(gradient, {tensor.numel()}).clone());
  };
  const Tensor linear = compute_term(rows, gradients.rows)
                            .add(compute_term(parameters_[outputs], gradients.weights))
                            .add(compute_term(parameters_[output_biases], gradients.biases));
  return linear.sub(linear.detach()).add(gradients.loss);
}

Generator::Snapshot Generator::create_snapshot() const {
  return {std::from_range, parameters_ | std::views::transform(nn::to_vector)};
}

void Generator::restore_snapshot(const Snapshot& snapshot) {
  for (const auto [parameter, values] : std::views::zip(parameters_, snapshot)) {
    parameter.detach().copy_(backend_->wrap_floats(values, parameter.sizes()));
  }
}

Generator::Snapshot Generator::apply_temperature(Snapshot snapshot, double temperature) {
  for (const Parameter parameter : {outputs, output_biases}) {
    for (float& value : snapshot[parameter]) value /= static_cast<float>(temperature);
  }
  return snapshot;
}

LanguageModel Generator::freeze(const Snapshot& snapshot) const {
  LanguageModel::Context context;
  if (graph_) {
    // The convolution is linear up to its tanh, so each token's embedding is multiplied once.
    const std::size_t units = config_.units;
    std::vector<float> table(snapshot[embeddings].size());
    for (std::size_t index = 0; index < table.size(); ++index) {
      const std::size_t unit = index % units;
      add_scaled(snapshot[embeddings][index], &snapshot[convolution][unit * units], {&table[index - unit], units});
    }
    context = [graph = graph_, table = std::move(table), units](std::span<const Token> tokens, std::span<float> sums,
                                                                std::vector<float>& weights) {
      if (tokens.empty()) return;
      weights.resize(tokens.size());
      graph->compute_convolution_weights(tokens, weights);
      for (std::size_t index = 0; index < tokens.size(); ++index) {
        if (weights[index] != 0)
          add_scaled(weights[index], &table[static_cast<std::size_t>(tokens[index]) * units], sums);
      }
    };
  }
  return {shape_,
          {snapshot[embeddings], snapshot[gates], snapshot[gate_biases], snapshot[outputs], snapshot[output_biases]},
          std::move(context)};
}

}  // namespace dialgym::cas_gan
