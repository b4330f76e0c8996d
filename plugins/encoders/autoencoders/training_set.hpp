// The distinct rows of one update, with their counts, and the minibatches sampled from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <dialgym/random.hpp>
#include <dialgym/spec.hpp>

namespace dialgym::autoencoders {

// Section 4.3: with probability `error_rate`, each mentioned slot's top value swaps its belief with a random value.
void corrupt_belief(std::span<float> belief, const Layout& layout, double error_rate, Random& random);

// A histogram of (input, target) pairs that lives for one update. The turns themselves stay in the host's trajectory
// buffer. Rows are sparse, so its size is proportional to theirs for any `encoder.window` and task width.
class TrainingSet {
 public:
  explicit TrainingSet(std::size_t width) : width_(width), entry_buffer_(2 * width) {}

  // An empty target means that the target is the input. Either every row has a target, or none.
  void add(std::span<const float> input, std::span<const float> target = {});

 private:
  friend class BatchSampler;

  // A nonzero value. The target's columns are numbered from `width_`.
  struct Entry {
    std::uint32_t column;
    float value;
  };

  std::size_t width_;
  bool has_targets_ = false;
  std::vector<Entry> entry_buffer_;
  std::unordered_map<std::string, std::size_t> row_indices_;  // The key is the bytes of a row's entries.
  std::vector<std::string_view> rows_;
  std::vector<std::size_t> counts_;
};

struct Batch {
  const std::vector<float>& get_targets() const { return targets.empty() ? inputs : targets; }

  std::vector<float> inputs;
  std::vector<float> targets;  // Empty if they equal the inputs.
  std::vector<float> weights;  // One per row; they sum to 1.
};

// A batch's weighted mean is an unbiased estimate of the mean over all turns. A row whose frequency is at least one per
// batch is in every batch, once, with its exact weight. The others are sampled without replacement.
// If all distinct rows fit in a batch, the mean is exact.
class BatchSampler {
 public:
  // `set` must not be empty, and must outlive the sampler.
  BatchSampler(const TrainingSet& set, std::size_t max_rows, Random random);

  // Valid until the next call.
  const Batch& sample_batch();

 private:
  void copy_row(std::string_view row, std::size_t batch_index);

  const TrainingSet* set_;
  Random random_;
  Batch batch_;
  std::size_t fixed_row_count_ = 0;
  std::vector<std::string_view> sampled_rows_;  // Each row that is not fixed, as often as it occurred.
  std::size_t next_sample_ = 0;
};

}  // namespace dialgym::autoencoders
