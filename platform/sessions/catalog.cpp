#include "catalog.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

#include "platform/runtime/loader/description.hpp"
#include "platform/runtime/results/result.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host::sessions {
namespace {

// Free text might name a file. Flags, numbers in their range and choices cannot.
void reject_free_text(const Plugin& domain, const std::map<std::string, std::string>& options) {
  for (const Option& option : get_option_schema(domain)) {
    const bool is_bounded = option.type == DG_OPTION_FLAG || option.type == DG_OPTION_INTEGER ||
                            option.type == DG_OPTION_REAL || !option.choices.empty();
    if (!is_bounded && options.contains(option.name)) {
      throw RequestError("forbidden", "a client cannot set the option {}, which takes free text", option.name);
    }
  }
}

// As on a leaderboard, a built-in plugin is identified by its version, and any other by its file too.
std::string compute_encoder_checksum(const Encoder& encoder) {
  const Plugin& plugin = encoder.plugin();
  std::string file_checksum;
  if (!plugin.is_builtin())
    file_checksum = plugin.script() ? plugin.script()->sha256 : compute_file_sha256(plugin.library());
  return compute_sha256(dump_json({plugin.id(), plugin.descriptor().version, file_checksum, encoder.options().to_json(),
                                   encoder.options().compute_file_checksums()}));
}

Json describe_served_task(const ServedTask& served) {
  TaskSpec spec = served.task.spec();
  if (served.encoder) spec.observation = served.encoder->features();
  for (std::size_t index = spec.observation.labels.size(); index < spec.observation.width; ++index) {
    spec.observation.labels.push_back(format_text("feature_{}", index));
  }
  Json description = describe(spec);
  description["belief_width"] = served.task.spec().observation.width;
  description["options"] = served.task.options().to_json();
  description["encoder"] = served.encoder ? Json(served.encoder->plugin().id()) : Json();
  // A trainable encoder that was given by id or by file has only its initial weights.
  description["encoder_untrained"] = served.encoder && served.encoder->trains() && !served.encoder_provenance &&
                                     !served.encoder->get_pretraining_dialogues();
  return description;
}

}  // namespace

const TextInterface& ServedTask::get_text() const try {
  if (encoder) throw BadInput("the action mode text cannot be combined with the encoder {}", encoder->plugin().id());
  const std::scoped_lock lock(text_mutex_);
  return text_ ? *text_ : text_.emplace(task);
} catch (const BadInput& error) {
  throw RequestError("unavailable", "{}", error.what());
}

bool is_plugin_path(const std::string& name) {
  std::error_code error;
  return is_path(name) || std::filesystem::exists(std::filesystem::path(name) / checkpoint_name, error);
}

Catalog::Catalog(Origin origin, EncoderSettings encoder)
    : origin_(origin), encoder_options_(std::move(encoder.options)) {
  if (origin == Origin::remote) get_list_reply();
  if (encoder.name.empty()) return;
  if (!is_plugin_path(encoder.name) || !std::filesystem::is_directory(encoder.name)) {
    encoder_plugin_ = registry_.find(DG_PLUGIN_ENCODER, encoder.name);
    return;
  }
  const std::string training_task = encoder_run_.emplace(encoder.name).identity().task.id;
  // Loading it for its training task loads its library, and reports any error at start-up.
  if (origin == Origin::remote) load_task(registry_.find_domain(training_task), training_task, {});
}

const std::string& Catalog::get_list_reply() {
  std::call_once(listing_flag_, [&] {
    const std::scoped_lock lock(mutex_);
    Json tasks = Json::array();
    for (const Plugin& domain : registry_.all(DG_PLUGIN_DOMAIN)) {
      for (const TaskEntry& entry : list_tasks(domain)) {
        if (!domains_.emplace(entry.id, domain).second) continue;
        tasks.push_back({{"id", entry.id}, {"summary", entry.summary}, {"available", entry.available}});
      }
    }
    list_reply_ = dump_json({{"protocol", protocol_version}, {"dialgym", get_dialgym_version()}, {"tasks", tasks}});
  });
  return list_reply_;
}

Plugin Catalog::find_domain(const std::string& task_id) {
  if (origin_ == Origin::in_process) {
    try {
      const std::scoped_lock lock(mutex_);
      return registry_.find_domain(task_id);  // It loads only the libraries that it must.
    } catch (const BadInput&) {
      get_list_reply();  // The error below is the same for both origins.
    }
  }
  if (const auto domain = domains_.find(task_id); domain != domains_.end()) return domain->second;
  const auto ids = domains_ | std::views::keys | std::ranges::to<std::vector>();
  throw RequestError("unknown_task", "unknown task '{}'; {}", task_id,
                     suggest_name(task_id, ids, "`dialgym list` shows all"));
}

std::shared_ptr<const ServedTask> Catalog::load_task(const Plugin& domain, const std::string& id,
                                                     const Overrides& options) {
  auto served = std::make_shared<ServedTask>(domain, id, options);
  if (encoder_run_) {
    served->encoder.emplace(encoder_run_->load_encoder(registry_, served->task, encoder_options_));
    served->encoder_checksum = served->encoder_provenance.emplace(encoder_run_->get_encoder_provenance()).sha256;
  } else if (encoder_plugin_) {
    served->encoder_checksum = compute_encoder_checksum(
        served->encoder.emplace(*encoder_plugin_, OptionValues(*encoder_plugin_, encoder_options_), served->task,
                                get_encoder_seed(RunConfig().seed)));
  }
  served->description = describe_served_task(*served);
  return served;
}

std::shared_ptr<const ServedTask> Catalog::get_task(const std::string& id,
                                                    const std::map<std::string, std::string>& options) {
  const Plugin domain = find_domain(id);
  if (origin_ == Origin::remote) reject_free_text(domain, options);
  Overrides overrides;
  for (const auto& [name, value] : options) overrides["task." + name] = value;
  std::string key = id;
  try {
    key += dump_json(OptionValues(domain, overrides).to_json());
  } catch (const BadInput& error) {
    throw RequestError("bad_option", "{}", error.what());
  }

  const std::scoped_lock lock(mutex_);
  if (const auto found = loaded_tasks_.find(key); found != loaded_tasks_.end()) return found->second;
  const auto is_unused = [](const auto& entry) { return entry.second.use_count() == 1; };
  if (loaded_tasks_.size() == max_loaded_tasks ||
      std::cmp_greater_equal(std::ranges::count_if(loaded_tasks_, is_unused), max_unused_tasks)) {
    std::erase_if(loaded_tasks_, is_unused);
  }
  if (loaded_tasks_.size() == max_loaded_tasks) {
    throw RequestError("too_many_sessions",
                       "the server has reached its limit of {} combinations of task and options in use",
                       max_loaded_tasks);
  }
  try {
    return loaded_tasks_.emplace(key, load_task(domain, id, overrides)).first->second;
  } catch (const BadInput& error) {
    throw RequestError("unavailable", "{}", error.what());
  }
}

}  // namespace dialgym::host::sessions
