// What an encoder and an agent share: being created from options, and saving.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <dialgym/abi/portable.h>
#include <dialgym/abi/pretrained.h>
#include <dialgym/abi/setup.h>
#include <dialgym/bytes.hpp>

#include "metrics.hpp"
#include "options.hpp"
#include "task.hpp"

namespace dialgym::host {

template <class Handle, class Functions>
class Instance {
 public:
  const Plugin& plugin() const { return plugin_; }
  const OptionValues& options() const { return options_; }
  std::size_t memory_width() const { return functions().memory_width(handle()); }
  bool is_portable() const { return plugin_.extension<void>(DG_EXTENSION_PORTABLE) != nullptr; }
  // The dialogues that it learned from before the run; empty if it does not declare them.
  std::optional<std::size_t> get_pretraining_dialogues() const {
    const auto* pretrained = plugin_.extension<dg_pretrained_functions>(DG_EXTENSION_PRETRAINED);
    return pretrained == nullptr ? std::nullopt : std::optional(pretrained->get_dialogue_count(handle()));
  }
  // For calling an extension.
  Handle* handle() const { return handle_.get(); }

 protected:
  Instance(Plugin plugin, OptionValues options)
      : plugin_(std::move(plugin)), options_(std::move(options)), handle_(nullptr, functions().destroy) {}

  void create(const Task& task, const dg_layout& input, std::uint64_t seed) {
    const std::vector<dg_setting> settings = options_.settings();
    const dg_setup setup{sizeof setup,
                         plugin_.descriptor().id,
                         {settings.size(), settings.data()},
                         &task.abi_spec(),
                         &input,
                         seed,
                         plugin_.needs(DG_CHOOSES_ACTS) ? task.get_database() : dg_database{}};
    Handle* created = nullptr;
    plugin_.call(functions().create, &setup, &created);
    handle_.reset(created);
  }

  const Functions& functions() const { return plugin_.template functions<Functions>(); }

  // Calls a function that takes dg_metrics after `args`. A name that it records again starts another point.
  std::vector<MetricValues> call_with_metric_points(auto* function, auto... args) const {
    std::vector<MetricValues> points;
    const dg_metrics metrics{&points, [](void* context, const char* name, double value) {
                               auto& recorded = *static_cast<std::vector<MetricValues>*>(context);
                               if (recorded.empty() || recorded.back().contains(name)) recorded.emplace_back();
                               recorded.back()[name] = value;
                             }};
    plugin_.call(function, handle(), args..., metrics);
    for (const MetricValues& point : points) {
      for (const auto& [name, value] : point) {
        if (!std::isfinite(value))
          plugin_.throw_contract_error(format_text("diverged in training: its {} is {}", name, value));
      }
    }
    return points;
  }

  MetricValues call_with_metrics(auto* function, auto... args) const {
    return merge_metrics(call_with_metric_points(function, args...));
  }

  // `extension` is null for a plugin that does not learn, which has no state.
  std::string save_state(const auto* extension) const {
    std::string bytes;
    if (extension != nullptr) plugin_.call(extension->save, handle(), sink_into(bytes));
    return bytes;
  }

  void load_state(const auto* extension, std::string_view bytes) {
    if (extension != nullptr) plugin_.call(extension->load, handle(), bytes.data(), bytes.size());
  }

 private:
  Plugin plugin_;
  OptionValues options_;
  std::unique_ptr<Handle, void (*)(Handle*)> handle_;
};

}  // namespace dialgym::host
