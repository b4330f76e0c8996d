#include "neural_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "batch_builder.hpp"
#include "history/features.hpp"

namespace dialgym::neural_tracker {
namespace {

constexpr std::uint32_t format_version = 1;
// The training schedules decay as powers of 1 + dialogues / this.
constexpr double decay_dialogue_count = 200;

void copy_to_blocks(std::span<const float> floats, std::span<nn::Block> blocks) {
  std::ranges::copy(floats, nn::as_writable_floats(blocks).begin());
}

}  // namespace

About NeuralTracker::about() {
  return {
      .id = "neural-tracker",
      .version = "1",
      .summary = "A recurrent belief tracker that replaces the task's own, and learns to correct recognition errors.",
      .options =
          {
              Option::flag("assume_dontcare", true,
                           "Accept dontcare for the most doubtful slots that an offer has room to state."),
              Option::flag("count_values", true, "Learn which values users have, and which are only misheard."),
              Option::integer("interval", 100, 1, 1e9, "Turns between updates."),
              Option::real("samples", 12, 0, 1e4, "Dialogues replayed for each new dialogue, at first."),
              Option::integer("batch", 4, 1, 64, "Dialogues in a gradient step."),
              Option::real("learning_rate", 0.008, 1e-9, 0.1, "The initial learning rate of AdamW."),
              Option::real("weight_decay", 0.2, 0, 5, "The initial weight decay of AdamW."),
              Option::real("augmentation", 0.15, 0, 1,
                           "The share of replayed dialogues whose n-best lists are distorted, and of those whose "
                           "values are treated as unseen."),
          },
      .requirements = DG_NEEDS_HEARD_ACTS | DG_NEEDS_CLEAN_TARGET,
  };
}

NeuralTracker::Config::Config(const Settings& settings)
    : interval(settings.count("interval")),
      batch(settings.count("batch")),
      samples(settings.real("samples")),
      learning_rate(settings.real("learning_rate")),
      weight_decay(settings.real("weight_decay")),
      augmentation(settings.real("augmentation")),
      assume_dontcare(settings.flag("assume_dontcare")),
      count_values(settings.flag("count_values")) {}

NeuralTracker::NeuralTracker(const Setup& setup)
    : config_(setup.settings),
      seed_(setup.seed),
      schema_(setup.task, setup.input),
      history_width_(history::create_feature_layout(schema_).width),
      parameters_(network_.create_initial_parameters(seed_)),
      weights_({std::from_range, nn::as_floats(parameters_)}),
      table_(schema_) {}

Layout NeuralTracker::features() const {
  Layout layout = history::create_feature_layout(schema_);
  add_estimate_groups(schema_, layout);
  return layout;
}

std::array<std::size_t, 4> NeuralTracker::get_memory_widths() const {
  return {history::Memory::get_width(schema_), DialogueState::get_width(schema_.slots.size()),
          schema_.constraints.size() * sizeof(SlotEstimate) / sizeof(float),
          ((schema_.slots.size() * cells_per_slot) + 1) * nn::block_size};
}

std::size_t NeuralTracker::memory_width() const {
  return std::ranges::fold_left(get_memory_widths(), 0UZ, std::plus{});
}

NeuralTracker::Memory NeuralTracker::split_memory(std::span<float> floats) const {
  const auto take = [&](std::size_t width) { return std::exchange(floats, floats.subspan(width)).first(width); };
  const auto [history, state, estimates, hidden] = get_memory_widths();
  return {take(history), take(state), take(estimates), take(hidden)};
}

std::span<SlotEstimate> NeuralTracker::Memory::get_estimates() const {
  return {reinterpret_cast<SlotEstimate*>(estimates.data()), estimates.size_bytes() / sizeof(SlotEstimate)};
}

void NeuralTracker::track(const EncoderBatch& batch, Rows<float> beliefs) const {
  const auto get_memory = [&](std::size_t index) { return split_memory(row(batch.memory, index)); };
  const auto add_initial_state = [](nn::PackedSequences& sequences, std::span<const float> state) {
    sequences.previous_rows.push_back(nn::PackedSequences::no_row);
    std::ranges::copy(state, sequences.initial_states.emplace_back().begin());
  };
  TurnReader reader(schema_, table_);
  TurnBatch turns;
  std::vector<std::size_t> distribution_offsets{0};
  for (std::size_t index = 0; index < batch.count; ++index) {
    const Memory memory = get_memory(index);
    const std::size_t first_node = turns.nodes.size();
    reader.append_turn({row(batch.heard, index), row(batch.observations, index), table_.get_counts()},
                       {memory.state, schema_.slots.size()}, turns);
    distribution_offsets.push_back(turns.distributions.size());
    add_initial_state(turns.turn_sequences, memory.get_dialogue_hidden());
    for (const Node& node : std::span(turns.nodes).subspan(first_node)) {
      add_initial_state(turns.node_sequences, node.is_new ? std::span<float>() : memory.get_hidden(node.cell));
    }
  }
  turns.finish_step();

  Network network;
  network.forward(parameters_, turns);
  for (const auto [node, state] : std::views::zip(turns.nodes, network.get_node_states())) {
    std::ranges::copy(state, get_memory(node.turn).get_hidden(node.cell).begin());
  }
  for (std::size_t index = 0; index < batch.count; ++index) {
    const Memory memory = get_memory(index);
    std::ranges::copy(network.get_turn_states()[index], memory.get_dialogue_hidden().begin());
    const std::span distributions(turns.distributions.data() + distribution_offsets[index],
                                  turns.distributions.data() + distribution_offsets[index + 1]);
    write_beliefs(schema_, turns, distributions, {memory.state, schema_.slots.size()}, row(beliefs, index),
                  memory.get_estimates());
    if (config_.assume_dontcare) assume_dontcare(schema_, row(beliefs, index), memory.get_estimates());
    record_supplied_entries(schema_, row(beliefs, index), memory.get_estimates());
  }
}

// The features of `history` for the estimated belief, and then the estimates that a belief has no entry for.
void NeuralTracker::encode(const EncoderBatch& batch) const {
  std::vector<history::TopBeliefs> beliefs;
  for (std::size_t index = 0; index < batch.count; ++index) {
    const Memory memory = split_memory(row(batch.memory, index));
    beliefs.assign_range(memory.get_estimates() | std::views::transform(&SlotEstimate::get_top_beliefs));
    const history::Memory history(schema_, memory.history);
    history.update(schema_, row(batch.heard, index), beliefs);
    const std::span<float> features = row(batch.features, index);
    history::write_features({schema_, history, row(batch.observations, index), beliefs, batch.previous_actions[index]},
                            features.first(history_width_));
    const EstimateContext context{history.dialogue->entity.get() != DG_NONE,
                                  history::get_act_type(history::get_system_act(row(batch.heard, index))) == "inform"};
    write_estimate_features(memory.get_estimates(), context, features.subspan(history_width_));
  }
}

void NeuralTracker::train(const TrainingTurns& turns, Metrics metrics) {
  const auto offsets = turns.dialogue_offsets;
  const auto first_dialogue =
      static_cast<std::size_t>(std::ranges::lower_bound(offsets, turns.first_new) - offsets.begin());
  if (turns.first_new >= turns.count) return;
  metrics.record("held_out_loss", add_new_dialogues(turns, first_dialogue));
  if (config_.samples > 0) metrics.record("loss", run_gradient_steps(turns, offsets.size() - 1 - first_dialogue));
}

void NeuralTracker::add_counts(std::span<const DialogueLabels> dialogues, int increment) {
  if (!config_.count_values) return;
  for (const DialogueLabels& labels : dialogues) labels.add_counts(table_.get_counts(), increment);
}

double NeuralTracker::add_new_dialogues(const TrainingTurns& turns, std::size_t first_dialogue) {
  BatchBuilder builder(schema_, table_, turns);
  Random random;
  double loss = 0;
  for (std::size_t dialogue = first_dialogue; dialogue + 1 < turns.dialogue_offsets.size(); ++dialogue) {
    const DialogueLabels labels(schema_, turns, dialogue);
    TurnBatch& batch = builder.build_batch({&labels, 1}, 0, random);
    network_.forward(parameters_, batch);
    loss += compute_loss(batch);
    add_counts({&labels, 1}, 1);
    ++dialogue_count_;
  }
  return loss / static_cast<double>(turns.count - turns.first_new);
}

double NeuralTracker::run_gradient_steps(const TrainingTurns& turns, std::size_t new_dialogue_count) {
  // The more dialogues there are, the less each new one changes, and the less there is to overfit.
  const double age = 1 + (static_cast<double>(dialogue_count_) / decay_dialogue_count);
  const nn::AdamWOptions options{.learning_rate = config_.learning_rate / std::pow(age, 0.3),
                                 .weight_decay = config_.weight_decay / std::sqrt(age)};
  const double averaging_rate = 0.05 / std::sqrt(age);
  const auto step_count = static_cast<std::size_t>(std::ceil(static_cast<double>(new_dialogue_count) * config_.samples /
                                                             std::sqrt(age) / static_cast<double>(config_.batch)));

  Random random(derive_seed(seed_, dialogue_count_));
  BatchBuilder builder(schema_, table_, turns);
  std::vector<std::size_t> indexes;
  std::vector<DialogueLabels> dialogues;
  Network::Blocks gradient;
  double loss = 0;
  std::size_t turn_count = 0;
  for (std::size_t step = 0; step < step_count; ++step) {
    indexes.clear();
    dialogues.clear();
    for (std::size_t sample = 0; sample < config_.batch; ++sample) {
      const std::size_t index = random.below(turns.dialogue_offsets.size() - 1);
      if (std::ranges::contains(indexes, index)) continue;
      indexes.push_back(index);
      dialogues.emplace_back(schema_, turns, index);
    }
    // A dialogue's own counts would reveal its labels.
    add_counts(dialogues, -1);
    TurnBatch& batch = builder.build_batch(dialogues, config_.augmentation, random);
    add_counts(dialogues, 1);

    copy_to_blocks(weights_.weights(), parameters_);
    gradient.assign(parameters_.size(), {});
    network_.forward(parameters_, batch);
    network_.backward(parameters_, batch, 1 / static_cast<float>(batch.turn_features.size()), gradient);
    weights_.step(nn::as_floats(gradient), options, averaging_rate);
    loss += compute_loss(batch);
    turn_count += batch.turn_features.size();
  }
  copy_to_blocks(weights_.averaged_weights(), parameters_);
  return loss / static_cast<double>(turn_count);
}

void NeuralTracker::save(Writer& writer) const {
  writer.value(format_version);
  writer.value(dialogue_count_);
  weights_.save(writer);
  table_.save(writer);
}

void NeuralTracker::load(Reader& reader) {
  if (const auto version = reader.value<std::uint32_t>(); version != format_version) {
    throw BadInput("the saved tracker has format version {}; expected {}", version, format_version);
  }
  dialogue_count_ = reader.value<std::uint64_t>();
  weights_.load(reader);
  table_.load(reader);
  copy_to_blocks(weights_.averaged_weights(), parameters_);
}

}  // namespace dialgym::neural_tracker
