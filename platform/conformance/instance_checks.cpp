// The checks of an encoder or a policy. Each computes the outputs for one sample in two ways, and compares them.
#include <cmath>

#include "stress.hpp"
#include "test_instance.hpp"

namespace dialgym::host {
namespace {

// Larger than the host's largest batch, and not a multiple of a SIMD width.
constexpr std::size_t sample_size = 67;
// Another batch size may round differently, and so break a near tie between actions differently.
constexpr float feature_tolerance = 1e-3F;
constexpr double max_changed_action_fraction = 0.01;

constexpr const char* save_and_load_fix =
    "Save all that outputs and later training depend on, such as weights, counters, an optimizer's moments and the "
    "random generator, and load it in the same order.";

using Outputs = std::vector<float>;

class InstanceChecker {
 public:
  InstanceChecker(InstanceFactory make_instance, const CheckReporter& reporter)
      : make_instance_(std::move(make_instance)), reporter_(reporter) {}

  void run_checks() {
    reporter_.run_check("shapes and values", generic_fix, [&] {
      instance_ = make_instance_();
      replica_ = make_instance_();
      sample_ = instance_->sample_dialogues(sample_size);
      expected_ = compute_outputs(*instance_);
    });
    check_outputs(false);
    if (instance_->is_trainable()) check_training();
    reporter_.run_check("speed", generic_fix, [&] {
      return format_text("{:.3f} µs per row in batches of {}, {:.3f} µs for a single row",
                         measure_microseconds_per_row(sample_size), sample_size, measure_microseconds_per_row(1));
    });
  }

 private:
  void check_outputs(bool is_trained) {
    const std::string suffix = is_trained ? ", trained" : "";
    reporter_.run_check("determinism" + suffix,
                        "Draw random numbers only from the setup's seed, or in a decision from its row's key. Keep a "
                        "dialogue's state in `memory`, and none in static variables.",
                        [&] {
                          compare_outputs(compute_outputs(*instance_), "in a second call with the same rows");
                          if (is_trained) replica_->train(0);
                          compare_outputs(compute_outputs(*replica_), "in a second instance with the same seed");
                        });
    reporter_.run_check("batch against single rows" + suffix,
                        "Compute each row from its own inputs, key and memory; use neither batch statistics nor the "
                        "row's index.",
                        [&] { compare_outputs(compute_outputs(*instance_, 1), "with batch size 1", true); });
    reporter_.run_check(
        "concurrent calls" + suffix,
        "Several threads call it concurrently: keep scratch buffers local to the call, not in members or statics.",
        [&] {
          run_concurrently(
              [&] { compare_outputs(compute_outputs(*instance_), "when threads called it concurrently"); });
        });
    if (!instance_->is_trainable()) return;
    reporter_.run_check("save and load" + suffix, save_and_load_fix, [&] {
      const std::string bytes = instance_->save();
      restored_ = make_instance_();
      restored_->load(bytes);
      compare_outputs(compute_outputs(*restored_), "after saving, and loading into a new instance");
      return format_text("ok, {} bytes", bytes.size());
    });
  }

  void check_training() {
    std::size_t dialogue_count = 0;
    const char* fix = "Correct the cause that the error message names; if training diverged, lower the learning rate.";
    reporter_.run_check("training", fix, [&] {
      const std::clock_t start = std::clock();
      dialogue_count = instance_->train(0);
      const double seconds = get_cpu_seconds_since(start);
      const Outputs untrained = std::exchange(expected_, compute_outputs(*instance_));
      return format_text("ok, {} dialogues in {:.3f} s{}", dialogue_count, seconds,
                         untrained == expected_ ? ", which changed no output" : "");
    });
    check_outputs(true);
    reporter_.run_check("training after loading", save_and_load_fix, [&] {
      const std::size_t expected_end = instance_->train(dialogue_count);
      if (const std::size_t actual_end = restored_->train(dialogue_count); actual_end != expected_end) {
        throw std::runtime_error(
            format_text("a loaded copy updates after {} dialogues, expected {}", actual_end, expected_end));
      }
      expected_ = compute_outputs(*instance_);
      compare_outputs(compute_outputs(*restored_), "after the same further training of a loaded copy");
    });
    if (!instance_->is_policy()) return;
    reporter_.run_check("forgetting and rebuilding", "After forget, observe must accept every dialogue again.", [&] {
      instance_->rebuild();
      compute_outputs(*instance_);
    });
  }

  // For every turn of the sample; for a policy, greedy and then exploring.
  Outputs compute_outputs(const TestInstance& instance, std::size_t batch_size = sample_size) const {
    Outputs outputs;
    for (const bool exploring : {false, true}) {
      if (exploring && !instance.is_policy()) break;
      RecurrentMemory memory(sample_size, instance.memory_width());
      for (const std::span<const SampleTurn> turns : sample_) {
        for (std::size_t begin = 0; begin < turns.size(); begin += batch_size) {
          GuardedBatch batch(instance, turns.subspan(begin, std::min(batch_size, turns.size() - begin)), exploring);
          run_with_memory(instance, batch, memory);
          outputs.append_range(instance.read_outputs(batch));
        }
      }
    }
    return outputs;
  }

  static void run_with_memory(const TestInstance& instance, GuardedBatch& batch, RecurrentMemory& memory) {
    std::vector<std::size_t> dialogues;
    for (const SampleTurn& turn : batch.turns) dialogues.push_back(turn.dialogue);
    memory.update_rows(dialogues, [&](float* rows) {
      std::copy_n(rows, batch.memory.values().size(), batch.memory.data());
      instance.run_batch(batch);
      batch.memory.check_guard_zones("its memory");
      std::ranges::copy(batch.memory.values(), rows);
    });
  }

  // Throws unless `actual` equals `expected_`. `context` is part of the error message.
  void compare_outputs(const Outputs& actual, std::string_view context, bool allow_rounding = false) const {
    if (actual == expected_) return;
    if (actual.size() != expected_.size()) {
      throw std::runtime_error(
          format_text("the output count changed from {} to {} {}", expected_.size(), actual.size(), context));
    }
    const bool is_policy = instance_->is_policy();
    const float tolerance = allow_rounding && !is_policy ? feature_tolerance : 0;
    std::vector<std::size_t> changed_indexes;
    for (std::size_t index = 0; index < actual.size(); ++index) {
      if (std::abs(actual[index] - expected_[index]) > tolerance * (1 + std::abs(expected_[index]))) {
        changed_indexes.push_back(index);
      }
    }
    const double max_changed_count =
        allow_rounding && is_policy ? max_changed_action_fraction * static_cast<double>(actual.size()) : 0;
    if (static_cast<double>(changed_indexes.size()) <= max_changed_count) return;
    const std::size_t index = changed_indexes.front();
    throw std::runtime_error(
        format_text("{} of {} {} changed {}; the first{} is {}, expected {}", changed_indexes.size(), actual.size(),
                    is_policy ? "actions" : "features", context,
                    is_policy ? "" : format_text(", entry {},", index % (actual.size() / count_turns())), actual[index],
                    expected_[index]));
  }

  std::size_t count_turns() const {
    std::size_t count = 0;
    for (const std::vector<SampleTurn>& turns : sample_) count += turns.size();
    return count;
  }

  double measure_microseconds_per_row(std::size_t batch_size) const {
    // Rows come from different turn numbers, since first turns are unusually sparse.
    std::vector<SampleTurn> turns;
    for (std::size_t row = 0; row < batch_size; ++row) {
      const std::vector<SampleTurn>& candidates = sample_[(row + (sample_.size() / 2)) % sample_.size()];
      turns.push_back(candidates[row % candidates.size()]);
    }
    GuardedBatch batch(*instance_, turns, false);
    const auto run_once = [&] {
      std::ranges::fill(batch.memory.values(), 0.0F);
      instance_->run_batch(batch);
    };
    return measure_microseconds(run_once) / static_cast<double>(batch_size);
  }

  InstanceFactory make_instance_;
  CheckReporter reporter_;
  // The replica is created and trained like the instance. The restored one is loaded from the instance's saved state.
  std::unique_ptr<TestInstance> instance_, replica_, restored_;
  SampleDialogues sample_;
  Outputs expected_;
};

}  // namespace

void check_instances(const InstanceFactory& make_instance, const CheckReporter& reporter) {
  InstanceChecker(make_instance, reporter).run_checks();
}

}  // namespace dialgym::host
