#include "inspect.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "installed_tasks.hpp"
#include "page.hpp"
#include "platform/console/installation.hpp"
#include "platform/console/summary.hpp"
#include "platform/runtime/results/result_json.hpp"
#include "platform/runtime/support/files.hpp"
#include "platform/runtime/training/dialogue_system.hpp"
#include "platform/runtime/training/inference_pipeline.hpp"
#include "platform/runtime/training/rollout_collector.hpp"
#include "run_collection.hpp"

namespace dialgym::host {
namespace {

namespace fs = std::filesystem;

// The features of validation dialogues' turns, and the action taken at each.
Json sample_latent(const DialogueSystem& system) {
  constexpr std::size_t max_dialogues = 256;
  constexpr std::size_t max_values = 100'000;
  const std::size_t width = system.encoder().features().width;
  InferencePipeline pipeline(system.encoder(), system.agent(), RolloutCollector::env_count);
  TrajectoryBuffer buffer(system.encoder());
  std::vector<DialogueRecord> records;
  RolloutCollector(system.task())
      .collect_rollouts(pipeline, {system.config().seed, Split::validation, 0, max_dialogues}, records, buffer);
  Json points = Json::array();
  for (std::size_t dialogue = 0; dialogue < max_dialogues && points.size() * width < max_values; ++dialogue) {
    for (auto features = buffer.encode_dialogues(dialogue, dialogue + 1); !features.empty();
         features = features.subspan(width)) {
      Json& point = points.emplace_back();
      for (const float value : features.first(width)) point.push_back(round_for_chart(value));
    }
  }
  Json actions = Json::array();
  for (const std::int32_t action : std::span(buffer.transitions().actions).first(points.size())) {
    actions.push_back(action < 0 ? "other" : system.task().spec().actions.at(static_cast<std::size_t>(action)).name);
  }
  return {{"points", std::move(points)},
          {"actions", std::move(actions)},
          {"priorVariance", system.encoder().options().to_json().value("prior_variance", Json())}};
}

}  // namespace

void inspect(const fs::path& directory, const fs::path& file) {
  const Page page("inspect.js");
  if (!fs::exists(directory / result_name)) {
    throw BadInput(
        "{} holds no finished run; {}", directory.string(),
        fs::exists(directory / identity_name) ? "`dialgym run --resume` continues it" : "give a run's --out");
  }
  RunResult result = read_result(directory / result_name);
  Registry registry = open_registry();
  if (RunIdentity& identity = result.identity; !identity.changed_options) {
    // Without its domain's plugin, any option may be changed.
    identity.changed_options = reports::find_changed_options(registry, identity.task.id, identity.config.options)
                                   .value_or(identity.task.domain.options);
  }
  Json data{{"curves", make_json(result)["train"]["curves"]}};
  // An encoder that trains has this option. Only then are the checkpoint and the plugins needed.
  if (result.identity.config.options.contains("encoder.freeze")) {
    data["latent"] = sample_latent(*DialogueSystem::load(registry, SavedRun(directory)));
  }
  const std::string summary = format_summary(result);
  const std::string title = reports::redact_secret_seeds(summary.substr(0, summary.find('\n')));
  write_atomically(file, page.render(title,
                                     format_text("<h1>{}</h1><pre>{}</pre>", escape_html(title),
                                                 escape_html(summary.substr(summary.find('\n') + 1))),
                                     data));
}

}  // namespace dialgym::host
