// The top-k view of a belief vector, as a network's input or target.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <dialgym/spec.hpp>

namespace dialgym::nn {

// A policy needs a slot's confidence, not the identity of its top value. So each slot's distribution becomes its
// `top_values` highest beliefs and the sum of the others. All other entries, including "not mentioned", are copied.
// Unlike dialgym::top_beliefs, it can rank one vector by the beliefs of another.
class BeliefView {
 public:
  static constexpr std::size_t max_top_values = 16;

  // With `top_values` 0, or a layout without groups, the view is the identity.
  // Ranking hides from a denoiser that some values occur only as recognition errors. So `with_error_rates` adds one
  // feature per slot: the sum of its beliefs, weighted by each value's error rate.
  BeliefView(const Layout& layout, std::size_t top_values, bool with_error_rates = false);

  std::size_t width() const {
    return copied_entries_.size() + (ranked_groups_.size() * (top_values_ + (error_rates_.empty() ? 1 : 2)));
  }

  // One for each entry of a belief vector; empty without `with_error_rates`.
  std::span<float> error_rates() { return error_rates_; }
  std::span<const float> error_rates() const { return error_rates_; }
  // From each entry's belief summed over turns, and the part of that sum that the clean belief did not share.
  void estimate_error_rates(std::span<const double> total_mass, std::span<const double> error_mass);

  // Values are ranked by their beliefs in `sort_keys`. A clean belief ranked by the noisy one therefore shows whether
  // the noisy one's top values are correct.
  void write(std::span<const float> belief, std::span<const float> sort_keys, std::span<float> view) const;

 private:
  std::size_t top_values_;
  std::vector<std::size_t> copied_entries_;
  std::vector<Group> ranked_groups_;
  std::vector<float> error_rates_;
};

}  // namespace dialgym::nn
