// The policy's input: the features, with each slot's distribution reduced to its top beliefs.
#pragma once

#include <span>
#include <vector>

#include <dialgym/spec.hpp>

namespace dialgym::cas_gan {

class FeatureSummary {
 public:
  FeatureSummary(const Layout& features, std::int32_t max_turns);

  std::size_t width() const { return width_; }
  // Of a slot's values: "not mentioned", "any" and the highest three. Other probabilities as they are, unbounded
  // numbers by their asinh, and last `turn` as a fraction of the turn limit.
  void append(std::span<const float> features, std::size_t turn, std::vector<float>& output) const;

 private:
  std::vector<Group> groups_;
  float max_turns_;
  std::size_t width_;
};

}  // namespace dialgym::cas_gan
