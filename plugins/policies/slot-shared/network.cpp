#include "network.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <ranges>

#include <dialgym/format.hpp>

#include "memory_limit/memory_limit.hpp"
#include "nn/linear.hpp"
#include "sparse_kernels.hpp"

namespace dialgym::slot_shared {

using Eigen::Index;
using nn::Linear;
using Matrix = Linear::Matrix;

// Operations on one column are plain loops, because Eigen ends each with a masked store, which is slow on AMD's Zen 3.
struct Network::Impl {
  Impl(const Shape& sizes, Index slot_units, Index context_units)
      : shape(sizes),
        general_width(static_cast<Index>(shape.general_width)),
        general_actions(static_cast<Index>(shape.general_actions)),
        slot_layer{slot_units, static_cast<Index>(shape.slot_width)},
        context_layer(slot_layer.create_next(context_units, general_width + slot_units)),
        general_hidden_layer(context_layer.create_next(context_units, context_units)),
        slot_context_layer(general_hidden_layer.create_next(slot_units, context_units)),
        slot_hidden_layer(slot_context_layer.create_next(slot_units, slot_units)),
        slot_output_layer(slot_hidden_layer.create_next(static_cast<Index>(shape.slot_actions), slot_units)),
        general_output_layer(slot_output_layer.create_next(general_actions + 1, context_units)) {}

  // All layers but slot_hidden_layer and slot_output_layer.
  void forward(std::span<const float> weights, std::span<const State> states) {
    const auto count = static_cast<Index>(states.size());
    slot_offsets.assign(1, 0);
    for (const State& state : states) slot_offsets.push_back(slot_offsets.back() + static_cast<Index>(state.slots));
    slot_inputs.resize(slot_layer.input_size, slot_offsets.back());
    context_inputs.resize(context_layer.input_size, count);
    for (Index index = 0; index < count; ++index) {
      std::copy_n(states[index].data, general_width, context_inputs.col(index).data());
      std::copy_n(states[index].data + general_width, states[index].slots * shape.slot_width,
                  slot_inputs.data() + (slot_offsets[index] * slot_layer.input_size));
    }
    kernels.forward(slot_layer, weights, slot_inputs, slots, Activation::relu);
    for (Index index = 0; index < count; ++index) {
      float* pooled = context_inputs.col(index).data() + general_width;
      std::fill_n(pooled, slots.rows(), 0.0F);
      for (Index slot = slot_offsets[index]; slot < slot_offsets[index + 1]; ++slot) {
        const float* units = slots.col(slot).data();
        for (Index unit = 0; unit < slots.rows(); ++unit) pooled[unit] = std::max(pooled[unit], units[unit]);
      }
    }
    kernels.forward(context_layer, weights, context_inputs, context, Activation::relu);
    kernels.forward(general_hidden_layer, weights, context, general_hidden, Activation::relu);
    kernels.forward(general_output_layer, weights, general_hidden, general_values);
    kernels.forward(slot_context_layer, weights, context, slot_contexts);
  }

  Shape shape;
  Index general_width, general_actions;
  Linear slot_layer, context_layer, general_hidden_layer, slot_context_layer, slot_hidden_layer, slot_output_layer,
      general_output_layer;

  SparseKernels kernels;
  std::vector<State> states;
  std::vector<Index> slot_offsets;  // Each state's first column of `slots`.
  Matrix slot_inputs, slots, context_inputs, context, general_hidden, general_values, slot_contexts, selected_slots,
      slot_hidden, slot_values;
  Matrix general_value_gradient, slot_value_gradient, slot_hidden_gradient, general_hidden_gradient, context_gradient,
      slot_context_gradient, pooled_gradient, selected_slot_gradient, slot_gradient;
};

Network::Network(const Shape& shape, std::size_t slot_units, std::size_t context_units)
    : impl_(std::make_unique<Impl>(shape, static_cast<Index>(slot_units), static_cast<Index>(context_units))) {}

Network::~Network() = default;

void Network::check_memory(std::size_t member_count, std::size_t turn_count, std::size_t slot_count) const {
  const Impl& net = *impl_;
  const auto slot_units = static_cast<std::size_t>(net.slot_layer.output_size);
  const auto context_units = static_cast<std::size_t>(net.context_layer.output_size);
  // Each member saves its weights, their average and two moments. It may train on its own thread, with its own
  // gradient and activations.
  const double parameter_floats = static_cast<double>(net.general_output_layer.end_offset()) *
                                  ((4 * saved_state_overhead) + 1) * static_cast<double>(member_count);
  // An update expands 64 batches of 64 states at a time, and evaluates 8 dialogues or one batch at once.
  const auto state_floats = static_cast<double>(((64UZ * 64) + turn_count) * net.shape.width(slot_count));
  const std::size_t activations_per_state =
      (2 * net.shape.width(slot_count)) + (((3 * slot_count) + 8) * slot_units) + (5 * context_units);
  const double activation_floats =
      static_cast<double>(member_count * std::max(8 * turn_count, 64UZ)) * static_cast<double>(activations_per_state);
  check_memory_limit(
      sizeof(float) * (parameter_floats + state_floats + activation_floats),
      format_text("policy.members={} policy.slot_units={} policy.context_units={} with {} inputs and {} slots",
                  member_count, slot_units, context_units, net.shape.inputs(slot_count), slot_count));
}

std::vector<float> Network::create_initial_weights(Random& random) const {
  const Impl& net = *impl_;
  // The output layers start at zero, so that no action is preferred.
  std::vector<float> weights(static_cast<std::size_t>(net.general_output_layer.end_offset()));
  for (const Linear& layer :
       {net.slot_layer, net.context_layer, net.general_hidden_layer, net.slot_context_layer, net.slot_hidden_layer}) {
    const double bound = std::sqrt(6.0 / static_cast<double>(std::max(Index{1}, layer.input_size)));
    for (Index index = layer.offset; index < layer.bias_offset(); ++index) {
      weights[index] = static_cast<float>(bound * ((2 * random.uniform()) - 1));
    }
  }
  return weights;
}

void Network::add_values(std::span<const float> weights, std::span<const State> states, std::span<float> values) {
  Impl& net = *impl_;
  net.forward(weights, states);
  net.kernels.forward(net.slot_hidden_layer, weights, net.slots, net.slot_hidden);
  for (Index index = 0; index < net.slot_contexts.cols(); ++index) {
    const float* context = net.slot_contexts.col(index).data();
    for (Index slot = net.slot_offsets[index]; slot < net.slot_offsets[index + 1]; ++slot) {
      float* units = net.slot_hidden.col(slot).data();
      for (Index unit = 0; unit < net.slots.rows(); ++unit) units[unit] = std::max(units[unit] + context[unit], 0.0F);
    }
  }
  net.kernels.forward(net.slot_output_layer, weights, net.slot_hidden, net.slot_values);

  float* output = values.data();
  for (Index index = 0; index < net.slot_contexts.cols(); ++index) {
    const float state_value = net.general_values(net.general_actions, index);
    for (Index action = 0; action < net.general_actions; ++action)
      *output++ += state_value + net.general_values(action, index);
    const Index actions_per_slot = net.slot_values.rows();
    for (Index action = net.slot_offsets[index] * actions_per_slot;
         action < net.slot_offsets[index + 1] * actions_per_slot; ++action) {
      *output++ += state_value + net.slot_values(action);
    }
  }
}

float Network::compute_loss(std::span<const float> weights, std::span<const Sample> samples,
                            std::span<float> gradient) {
  Impl& net = *impl_;
  net.states.assign_range(samples | std::views::transform(&Sample::state));
  net.forward(weights, net.states);
  const auto count = static_cast<Index>(samples.size());
  const Index actions_per_slot = net.slot_output_layer.output_size;
  const auto get_slot_action = [&](Index index) {
    return static_cast<Index>(samples[index].action) - net.general_actions;
  };
  const auto get_slot_column = [&](Index index) {
    return net.slot_offsets[index] + (get_slot_action(index) / actions_per_slot);
  };

  net.selected_slots.setZero(net.slot_layer.output_size, count);
  for (Index index = 0; index < count; ++index) {
    if (get_slot_action(index) < 0) continue;
    std::copy_n(net.slots.col(get_slot_column(index)).data(), net.slots.rows(), net.selected_slots.col(index).data());
  }
  net.kernels.forward(net.slot_hidden_layer, weights, net.selected_slots, net.slot_hidden);
  net.slot_hidden = (net.slot_hidden + net.slot_contexts).cwiseMax(0.0F);
  net.kernels.forward(net.slot_output_layer, weights, net.slot_hidden, net.slot_values);

  float loss = 0;
  net.general_value_gradient.setZero(net.general_actions + 1, count);
  net.slot_value_gradient.setZero(actions_per_slot, count);
  for (Index index = 0; index < count; ++index) {
    const bool is_general = get_slot_action(index) < 0;
    const Index output_row =
        is_general ? static_cast<Index>(samples[index].action) : get_slot_action(index) % actions_per_slot;
    const float residual = net.general_values(net.general_actions, index) +
                           (is_general ? net.general_values : net.slot_values)(output_row, index) -
                           samples[index].target;
    const float derivative = residual / static_cast<float>(count);
    net.general_value_gradient(net.general_actions, index) = derivative;
    (is_general ? net.general_value_gradient : net.slot_value_gradient)(output_row, index) = derivative;
    loss += residual * derivative / 2;
  }

  net.kernels.compute_parameter_gradient(net.slot_output_layer, net.slot_hidden, net.slot_value_gradient, gradient);
  net.kernels.backward_through_relu(net.slot_output_layer, weights, net.slot_hidden, net.slot_value_gradient,
                                    net.slot_hidden_gradient);
  net.kernels.compute_parameter_gradient(net.slot_hidden_layer, net.selected_slots, net.slot_hidden_gradient, gradient);
  net.kernels.backward_through_relu(net.slot_hidden_layer, weights, net.selected_slots, net.slot_hidden_gradient,
                                    net.selected_slot_gradient);
  net.kernels.compute_parameter_gradient(net.slot_context_layer, net.context, net.slot_hidden_gradient, gradient);
  net.kernels.backward_through_relu(net.slot_context_layer, weights, net.context, net.slot_hidden_gradient,
                                    net.slot_context_gradient);
  net.kernels.compute_parameter_gradient(net.general_output_layer, net.general_hidden, net.general_value_gradient,
                                         gradient);
  net.kernels.backward_through_relu(net.general_output_layer, weights, net.general_hidden, net.general_value_gradient,
                                    net.general_hidden_gradient);
  net.kernels.compute_parameter_gradient(net.general_hidden_layer, net.context, net.general_hidden_gradient, gradient);
  net.kernels.backward_through_relu(net.general_hidden_layer, weights, net.context, net.general_hidden_gradient,
                                    net.context_gradient);
  net.context_gradient += net.slot_context_gradient;
  net.kernels.compute_parameter_gradient(net.context_layer, net.context_inputs, net.context_gradient, gradient);
  const auto pooled = net.context_inputs.bottomRows(net.slot_layer.output_size);
  net.kernels.backward_through_relu(net.context_layer, weights, pooled, net.context_gradient, net.pooled_gradient,
                                    net.general_width);

  // Max pooling passes a unit's gradient to the first slot that attains the maximum.
  net.slot_gradient.resize(net.slots.rows(), net.slots.cols());
  for (Index index = 0; index < count; ++index) {
    float* remaining = net.pooled_gradient.col(index).data();
    const float* maxima = pooled.col(index).data();
    for (Index slot = net.slot_offsets[index]; slot < net.slot_offsets[index + 1]; ++slot) {
      const float* units = net.slots.col(slot).data();
      float* derivatives = net.slot_gradient.col(slot).data();
      for (Index unit = 0; unit < net.slots.rows(); ++unit) {
        // With a conditional expression instead of bit masks, GCC does not vectorise this loop.
        const auto available = std::bit_cast<std::uint32_t>(remaining[unit]);
        const std::uint32_t is_maximum = -static_cast<std::uint32_t>(units[unit] == maxima[unit]);
        derivatives[unit] = std::bit_cast<float>(available & is_maximum);
        remaining[unit] = std::bit_cast<float>(available & ~is_maximum);
      }
    }
    if (get_slot_action(index) < 0) continue;
    const float* selected = net.selected_slot_gradient.col(index).data();
    float* derivatives = net.slot_gradient.col(get_slot_column(index)).data();
    for (Index unit = 0; unit < net.slots.rows(); ++unit) derivatives[unit] += selected[unit];
  }
  net.kernels.compute_parameter_gradient(net.slot_layer, net.slot_inputs, net.slot_gradient, gradient);
  return loss;
}

}  // namespace dialgym::slot_shared
