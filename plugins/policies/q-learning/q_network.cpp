#include "q_network.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <c10/core/GradMode.h>

#include "memory_limit/memory_limit.hpp"
#include "nn/libtorch/adam.hpp"
#include "nn/libtorch/mlp.hpp"

namespace dialgym::q_learning {
namespace {

using nn::Activation;
using nn::Tensor;
using nn::TorchMlp;

std::vector<std::size_t> get_layer_widths(const Config& config, std::size_t inputs, std::size_t values) {
  std::vector<std::size_t> widths(config.layers + 2, config.hidden);
  widths.front() = inputs;
  widths.back() = values + (config.dueling ? 1 : 0);
  return widths;
}

std::vector<std::size_t> check_memory(const Config& config, std::vector<std::size_t> widths) {
  // Both networks and two moments are saved. The gradient, two frozen copies and their temporaries are not.
  const double parameter_floats = nn::count_mlp_parameters(widths) * ((4 * saved_state_overhead) + 5);
  // Targets are computed for 8 batches at once, with two hidden layers alive. Backpropagation keeps every layer.
  const std::size_t hidden = config.layers > 0 ? config.hidden : 0;
  const std::size_t floats_per_row =
      (8 * ((3 * widths.front()) + (8 * widths.back()) + (2 * hidden))) + ((config.layers + 3) * hidden);
  check_memory_limit(
      sizeof(float) * (parameter_floats + (static_cast<double>(config.batch) * static_cast<double>(floats_per_row))),
      format_text("policy.hidden={} policy.layers={} policy.batch={} with {} inputs and {} outputs", config.hidden,
                  config.layers, config.batch, widths.front(), widths.back()));
  return widths;
}

}  // namespace

struct QNetwork::Impl {
  Impl(const Config& config, const std::vector<std::size_t>& widths, std::uint64_t seed)
      : dueling(config.dueling),
        backend(config.backend, seed),
        learning(backend, widths, Activation::relu),
        averaged(backend, widths, Activation::relu),
        adam(learning.parameters()) {
    // Values start near 0, so that exploration, not the initial weights, decides the first actions.
    learning.output_weights().detach().mul_(0.1);
    update_averaged(1);
  }

  const TorchMlp& select_network(Copy copy) const { return copy == Copy::learning ? learning : averaged; }

  // With dueling, the last output is the state's value, which is added to every advantage.
  Tensor add_state_value(const Tensor& outputs) const {
    const std::int64_t last = outputs.size(-1) - 1;
    return dueling ? outputs.narrow(-1, 0, last).add(outputs.narrow(-1, last, 1)) : outputs;
  }

  void update_averaged(double rate) const {
    for (const auto& [target, source] : std::views::zip(averaged.parameters(), learning.parameters())) {
      target.detach().lerp_(source.detach(), rate);
    }
  }

  std::vector<Tensor> get_state() const {
    return nn::concatenate_lists(nn::concatenate_lists(adam.get_state(), learning.parameters()), averaged.parameters());
  }

  bool dueling;
  nn::Backend backend;
  TorchMlp learning, averaged;
  nn::TorchAdam adam;
};

QNetwork::QNetwork(const Config& config, std::size_t input_width, std::size_t value_count, std::uint64_t seed)
    : impl_(std::make_unique<Impl>(config, check_memory(config, get_layer_widths(config, input_width, value_count)),
                                   seed)),
      input_width_(static_cast<std::int64_t>(input_width)),
      value_count_(static_cast<std::int64_t>(value_count)),
      batch_size_(static_cast<std::int64_t>(config.batch)),
      averaging_rate_(config.averaging) {}

QNetwork::~QNetwork() = default;

std::vector<float> QNetwork::compute_values(Copy copy, std::span<const float> inputs) {
  const c10::NoGradGuard no_grad;
  impl_->backend.activate(0);
  // The clone has a fixed alignment, so rounding does not depend on the address of `inputs`.
  const Tensor rows = impl_->backend.wrap_floats(inputs, {std::ssize(inputs) / input_width_, input_width_}).clone();
  return nn::to_vector(impl_->add_state_value(impl_->select_network(copy).forward(rows)));
}

double QNetwork::fit(const Examples& examples, std::span<const std::int64_t> order, double rate) {
  Impl& impl = *impl_;
  impl.backend.activate(0);
  const Tensor rows = impl.backend.wrap_indices(order);
  const auto gather_rows = [&](const std::vector<float>& data, std::int64_t width) {
    return impl.backend.wrap_floats(data, {std::ssize(data) / width, width}).index_select(0, rows);
  };
  const Tensor inputs = gather_rows(examples.inputs, input_width_);
  const Tensor targets = gather_rows(examples.targets, value_count_);
  const Tensor weights = gather_rows(examples.weights, value_count_);
  const std::int64_t batch = std::min(batch_size_, std::ssize(order));
  const std::int64_t steps = std::ssize(order) / batch;
  double total = 0;
  for (std::int64_t first = 0; first < steps * batch; first += batch) {
    const Tensor errors = impl.add_state_value(impl.learning.forward(inputs.narrow(0, first, batch)))
                              .sub(targets.narrow(0, first, batch));
    const Tensor loss = errors.mul(errors).mul(weights.narrow(0, first, batch)).sum();
    impl.adam.minimise(loss, rate);
    total += loss.item<double>();
  }
  impl.update_averaged(1 - std::pow(1 - averaging_rate_, static_cast<double>(steps)));
  return total / static_cast<double>(steps * batch);
}

nn::Mlp QNetwork::freeze(Copy copy) const {
  const c10::NoGradGuard no_grad;
  const TorchMlp& network = impl_->select_network(copy);
  return network.freeze_with_output_layer(impl_->add_state_value(network.output_weights()),
                                          impl_->add_state_value(network.output_biases()));
}

void QNetwork::save(Writer& writer) const { nn::save_tensors(writer, impl_->get_state()); }

void QNetwork::load(Reader& reader) { nn::load_tensors(reader, impl_->get_state()); }

}  // namespace dialgym::q_learning
