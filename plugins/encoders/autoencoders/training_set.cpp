#include "training_set.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <ranges>

namespace dialgym::autoencoders {
namespace {

// In rows. Shuffled rows are scattered over more memory than the cache holds.
constexpr std::size_t prefetch_distance = 6;

void prefetch_row(std::string_view row) {
  constexpr std::size_t cache_line_size = 64;
  for (std::size_t offset = 0; offset < row.size(); offset += cache_line_size) __builtin_prefetch(&row[offset]);
}

}  // namespace

void corrupt_belief(std::span<float> belief, const Layout& layout, double error_rate, Random& random) {
  for (const Group& group : layout.groups) {
    if (group.kind != DG_GROUP_VALUES) continue;
    const std::span values = group.of(belief);
    const bool has_none = group.none_entry != DG_NONE;
    const std::size_t none_index = has_none ? static_cast<std::size_t>(group.none_entry - group.first) : values.size();
    const auto top_index = static_cast<std::size_t>(std::ranges::max_element(values) - values.begin());
    if (top_index == none_index || !random.chance(error_rate)) continue;
    const std::size_t sampled_index = random.below(values.size() - (has_none ? 1 : 0));
    std::swap(values[top_index], values[sampled_index < none_index ? sampled_index : sampled_index + 1]);
  }
}

void TrainingSet::add(std::span<const float> input, std::span<const float> target) {
  has_targets_ = !target.empty();
  // Without branches, which the pattern of zeros would make unpredictable.
  std::size_t entry_count = 0;
  for (std::uint32_t column = 0; const std::span values : {input, target}) {
    for (const float value : values) {
      entry_buffer_[entry_count] = {column++, value};
      entry_count += static_cast<std::size_t>(value != 0);
    }
  }
  const auto [found, is_new] = row_indices_.try_emplace(
      std::string(reinterpret_cast<const char*>(entry_buffer_.data()), entry_count * sizeof(Entry)), rows_.size());
  if (is_new) {
    rows_.emplace_back(found->first);
    counts_.push_back(0);
  }
  ++counts_[found->second];
}

BatchSampler::BatchSampler(const TrainingSet& set, std::size_t max_rows, Random random) : set_(&set), random_(random) {
  const std::size_t row_count = std::min(max_rows, set.rows_.size());
  batch_.inputs.resize(row_count * set.width_);
  if (set.has_targets_) batch_.targets.resize(batch_.inputs.size());

  auto rows_by_count = std::views::iota(0UZ, set.rows_.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(rows_by_count, std::greater{}, [&](std::size_t row) { return set.counts_[row]; });
  std::size_t remaining = std::reduce(set.counts_.begin(), set.counts_.end());
  const auto turn_count = static_cast<float>(remaining);
  for (const std::size_t row : rows_by_count) {
    const std::size_t count = set.counts_[row];
    if (sampled_rows_.empty() && count * (row_count - fixed_row_count_) >= remaining) {
      copy_row(set.rows_[row], fixed_row_count_++);
      batch_.weights.push_back(static_cast<float>(count) / turn_count);
      remaining -= count;
    } else {
      sampled_rows_.insert(sampled_rows_.end(), count, set.rows_[row]);
    }
  }
  if (fixed_row_count_ < row_count)
    batch_.weights.resize(
        row_count, static_cast<float>(remaining) / turn_count / static_cast<float>(row_count - fixed_row_count_));
}

const Batch& BatchSampler::sample_batch() {
  for (std::size_t batch_index = fixed_row_count_; batch_index < batch_.weights.size(); ++batch_index) {
    if (next_sample_ == 0) random_.shuffle(sampled_rows_);
    prefetch_row(sampled_rows_[std::min(next_sample_ + prefetch_distance, sampled_rows_.size() - 1)]);
    copy_row(sampled_rows_[next_sample_], batch_index);
    next_sample_ = (next_sample_ + 1) % sampled_rows_.size();
  }
  return batch_;
}

void BatchSampler::copy_row(std::string_view row, std::size_t batch_index) {
  const std::size_t width = set_->width_;
  const std::span input = std::span(batch_.inputs).subspan(batch_index * width, width);
  const std::span target =
      set_->has_targets_ ? std::span(batch_.targets).subspan(batch_index * width, width) : std::span<float>();
  std::ranges::fill(input, 0.0F);
  std::ranges::fill(target, 0.0F);
  for (std::size_t offset = 0; offset < row.size(); offset += sizeof(TrainingSet::Entry)) {
    TrainingSet::Entry entry{};
    std::memcpy(&entry, &row[offset], sizeof entry);
    (entry.column < width ? input[entry.column] : target[entry.column - width]) = entry.value;
  }
}

}  // namespace dialgym::autoencoders
