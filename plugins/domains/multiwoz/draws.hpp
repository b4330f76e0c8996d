// The simulator's random choices. They come from a generator, or from a recording of ConvLab-3.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <dialgym/random.hpp>

namespace dialgym::multiwoz {

// Supplies outcomes in the order in which they were recorded. The arguments are those of the draw.
class RecordedDraws {
 public:
  virtual ~RecordedDraws() = default;

  virtual double read_real() = 0;
  virtual std::size_t read_index(std::size_t count) = 0;
  virtual std::size_t read_integer(std::size_t minimum, std::size_t maximum) = 0;
  virtual void read_permutation(std::span<std::uint8_t> indexes) = 0;
};

// The running sums of a list's weights.
struct Weights {
  std::vector<double> cumulative;

  void append(double weight) { cumulative.push_back(weight + (cumulative.empty() ? 0 : cumulative.back())); }
};

class Draws {
 public:
  explicit Draws(std::uint64_t seed = 0) : random_(seed) {}
  explicit Draws(RecordedDraws& recorded) : recorded_(&recorded) {}

  double draw_real() { return recorded_ == nullptr ? random_.uniform() : recorded_->read_real(); }
  bool draw_chance(double probability) { return draw_real() < probability; }

  std::size_t draw_index(std::size_t count) {
    return recorded_ == nullptr ? random_.below(count) : recorded_->read_index(count);
  }

  std::size_t draw_index(const Weights& weights) {
    const std::span bounds(weights.cumulative);
    if (recorded_ != nullptr) return recorded_->read_index(bounds.size());
    const auto found = std::upper_bound(bounds.begin(), bounds.end() - 1, random_.uniform() * bounds.back());
    return static_cast<std::size_t>(found - bounds.begin());
  }

  // Both ends are included.
  std::size_t draw_integer(std::size_t minimum, std::size_t maximum) {
    if (recorded_ != nullptr) return recorded_->read_integer(minimum, maximum);
    return minimum + random_.below(maximum - minimum + 1);
  }

  // Fills `indexes` with a permutation of 0..size-1.
  std::span<const std::uint8_t> draw_permutation(std::span<std::uint8_t> indexes) {
    std::ranges::iota(indexes, std::uint8_t{0});
    recorded_ == nullptr ? random_.shuffle(indexes) : recorded_->read_permutation(indexes);
    return indexes;
  }

 private:
  Random random_;
  RecordedDraws* recorded_ = nullptr;
};

}  // namespace dialgym::multiwoz
