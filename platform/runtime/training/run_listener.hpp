#pragma once

#include <cstddef>
#include <span>

#include "platform/runtime/env/dialogue_record.hpp"

namespace dialgym::host {

// Receives a run's progress, on the thread that started the run. An exception that it throws stops the run.
class RunListener {
 public:
  virtual ~RunListener() = default;

  // Before the first update and after each, with the training dialogues so far.
  virtual void on_training(std::span<const DialogueRecord> records, std::size_t total) = 0;
  // Before a block of validation dialogues.
  virtual void on_validation() {}
  virtual void on_test(std::size_t finished_count, std::size_t total) = 0;
};

}  // namespace dialgym::host
