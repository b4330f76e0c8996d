// Shows the progress of a run's training and test on stderr.
#pragma once

#include <optional>

#include "platform/runtime/training/run_listener.hpp"
#include "progress.hpp"

namespace dialgym::host {

// The success rate of the last 200 records.
double compute_recent_success(std::span<const DialogueRecord> records);

// Destroy it before printing the result, so that its bar is erased.
class RunProgress final : public RunListener {
 public:
  void on_training(std::span<const DialogueRecord> records, std::size_t total) override;
  void on_test(std::size_t finished_count, std::size_t total) override;

 private:
  std::optional<Progress> training_, test_;
};

}  // namespace dialgym::host
