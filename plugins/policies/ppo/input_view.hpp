// From the encoder's features to the input of the networks.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "nn/belief_view.hpp"
#include "subtask_view.hpp"

namespace dialgym::ppo {

// A SubtaskView where the task and the features allow one, and otherwise a BeliefView.
class InputView {
 public:
  InputView(const TaskSpec& task, const Layout& features, std::size_t top_values, bool shares_weights)
      : subtask_view_(shares_weights ? SubtaskView::create(task, features) : std::nullopt),
        belief_view_(subtask_view_ ? Layout() : features, top_values) {}

  std::size_t width() const { return subtask_view_ ? subtask_view_->width() : belief_view_.width(); }
  void write(std::span<const float> features, std::span<float> input) const {
    subtask_view_ ? subtask_view_->write(features, input) : belief_view_.write(features, features, input);
  }
  const std::optional<SubtaskView>& get_subtask_view() const { return subtask_view_; }

 private:
  std::optional<SubtaskView> subtask_view_;
  nn::BeliefView belief_view_;
};

}  // namespace dialgym::ppo
