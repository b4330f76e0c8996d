// run_experiment, for dialgym.run.
#include <string>
#include <string_view>

#include "platform/console/installation.hpp"
#include "platform/console/run_progress.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/support/stopwatch.hpp"
#include "platform/runtime/training/run_request.hpp"
#include "plugin_tables.hpp"

namespace dialgym::host::python {
namespace {

// Runs Python's signal handlers, whose KeyboardInterrupt stops the run, and reports progress.
class PythonRunListener final : public RunListener {
 public:
  explicit PythonRunListener(nb::handle on_progress) : on_progress_(on_progress) {}

  void on_training(std::span<const DialogueRecord> records, std::size_t total) override {
    if (total == 0 || !is_due("training")) return;
    const GilAcquire gil;
    report(records.size(), total, records.empty() ? nb::none() : nb::cast(compute_recent_success(records)));
  }

  void on_validation() override {
    if (!is_due(stage_)) return;
    const GilAcquire gil;
    check_signals();
  }

  void on_test(std::size_t finished_count, std::size_t total) override {
    if (!is_due("testing")) return;
    const GilAcquire gil;
    report(finished_count, total, nb::none());
  }

 private:
  static constexpr double period_seconds = 0.1;

  static void check_signals() {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  bool is_due(std::string_view stage) {
    if (stage == stage_ && since_report_.seconds() < period_seconds) return false;
    stage_ = stage;
    since_report_ = {};
    return true;
  }

  void report(std::size_t finished_count, std::size_t total, nb::handle success) const {
    check_signals();
    if (!on_progress_.is_none()) on_progress_(nb::str(stage_.data(), stage_.size()), finished_count, total, success);
  }

  nb::handle on_progress_;
  std::string_view stage_;
  Stopwatch since_report_;
};

std::string to_string(nb::handle bytes) {
  const auto typed = nb::cast<nb::bytes>(bytes);
  return {typed.c_str(), typed.size()};
}

nb::object run_from_python(const nb::bytes& config_file, const nb::list& settings, const nb::bytes& out,
                           const nb::bytes& transcript, bool resume, nb::handle checkpoint_seconds,
                           std::size_t thread_count, nb::handle on_progress) {
  RunRequest request{.config_file = to_string(config_file)};
  for (const nb::handle pair : settings) request.settings.emplace_back(to_string(pair[0]), to_string(pair[1]));
  PythonRunListener listener(on_progress);
  RunControl control{.out = to_string(out),
                     .transcript = to_string(transcript),
                     .threads = thread_count,
                     .resume = resume,
                     .checkpoint_seconds = {},
                     .listener = &listener};
  if (!checkpoint_seconds.is_none()) control.checkpoint_seconds = nb::cast<double>(checkpoint_seconds);
  return load_json([&] {
    const GilRelease released;
    Registry registry = open_registry();
    return dump_result(run_experiment(registry, make_run_config(registry, request, control), control));
  }());
}

}  // namespace

void bind_experiment(nb::module_& module) {
  module.def("run_experiment", run_from_python, nb::arg("config_file"), nb::arg("settings"), nb::arg("out"),
             nb::arg("transcript"), nb::arg("resume"), nb::arg("checkpoint_seconds").none(), nb::arg("thread_count"),
             nb::arg("on_progress").none());
}

}  // namespace dialgym::host::python
