#include "run_progress.hpp"

#include <algorithm>

#include <dialgym/format.hpp>

#include "platform/runtime/results/scores.hpp"

namespace dialgym::host {

double compute_recent_success(std::span<const DialogueRecord> records) {
  constexpr std::size_t window_size = 200;
  return compute_means(records.last(std::min(records.size(), window_size))).success;
}

void RunProgress::on_training(std::span<const DialogueRecord> records, std::size_t total) {
  if (!training_) training_.emplace("training", total, records.size());
  if (!training_->due() || records.empty()) return;
  training_->show(records.size(), format_text("success {:.0f}%", 100 * compute_recent_success(records)));
}

void RunProgress::on_test(std::size_t finished_count, std::size_t total) {
  training_.reset();
  if (!test_) test_.emplace("testing", total);
  test_->show(finished_count);
}

}  // namespace dialgym::host
