// Random numbers that are the same on every machine and compiler, which std:: distributions are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>

namespace dialgym {

// SplitMix64 (Steele, Lea and Flood 2014): free to seed, so every dialogue and decision can have its own.
// It also serves as the engine of Boost.Random's distributions.
class Random {
 public:
  using result_type = std::uint64_t;

  constexpr explicit Random(std::uint64_t seed = 0) : state_(scramble(seed)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  constexpr result_type operator()() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  // In [0, 1).
  constexpr double uniform() { return static_cast<double>(static_cast<std::int64_t>((*this)() >> 11)) * 0x1p-53; }
  constexpr bool chance(double probability) { return uniform() < probability; }
  // In 0..count-1.
  constexpr std::size_t below(std::size_t count) {
    return static_cast<std::size_t>((static_cast<__uint128_t>((*this)()) * count) >> 64);
  }

  constexpr void shuffle(std::ranges::random_access_range auto&& items) {
    const auto first = std::ranges::begin(items);
    for (auto left = static_cast<std::size_t>(std::ranges::distance(items)); left > 1; --left) {
      std::ranges::iter_swap(first + static_cast<std::ptrdiff_t>(left - 1),
                             first + static_cast<std::ptrdiff_t>(below(left)));
    }
  }

 private:
  static constexpr std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

// The seed of the independent stream number `index` under `seed`.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t index) {
  return Random(Random(seed)() + index)();
}

}  // namespace dialgym
