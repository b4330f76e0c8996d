#include "replay_session.hpp"

#include <array>
#include <ranges>

#include <boost/algorithm/string/predicate.hpp>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/text.hpp"

namespace dialgym::host {
namespace {

std::unique_ptr<Task> open_task(Registry& registry, const std::string& id, const Overrides& options) {
  if (id.empty()) throw BadInput("no task is given; give --task ID or --run DIR");
  return std::make_unique<Task>(registry.find_domain(id), id, options);
}

}  // namespace

ReplaySession::ReplaySession(Registry& registry, const std::string& task_id, const std::filesystem::path& saved_run,
                             const Overrides& task_options)
    : system_(saved_run.empty() ? nullptr : DialogueSystem::load(registry, SavedRun(saved_run), task_id, task_options)),
      standalone_task_(system_ ? nullptr : open_task(registry, task_id, task_options)),
      environment_(system_ ? system_->task() : *standalone_task_) {
  if (system_) pipeline_.emplace(system_->encoder(), system_->agent(), 1);
}

ReplaySession::ReplaySession(std::shared_ptr<const DialogueSystem> system)
    : system_(std::move(system)),
      environment_(system_->task()),
      pipeline_(std::in_place, system_->encoder(), system_->agent(), 1) {}

std::uint64_t ReplaySession::begin_decisions(std::size_t dialogue) {
  const std::uint64_t seed = system_ ? system_->config().seed : 1;
  if (pipeline_) pipeline_->begin(0, dialogue, get_decision_seed(seed, Split::test, dialogue));
  return get_dialogue_seed(seed, Split::test, dialogue);
}

void ReplaySession::begin_replay(std::size_t dialogue) { environment_.begin_replay(begin_decisions(dialogue)); }

void ReplaySession::begin_live(std::size_t dialogue) { environment_.instance().begin_live(begin_decisions(dialogue)); }

ActionView ReplaySession::select_action() {
  if (!pipeline_) throw std::logic_error("the session has no policy");
  constexpr std::array<std::size_t, 1> env_indexes{0};
  std::array<ActionView, 1> actions;
  pipeline_->select_actions({&environment_.envs(), &environment_.buffers(), env_indexes, false}, actions);
  return actions[0];
}

std::optional<std::string> ReplaySession::reply(const ActionView& action) {
  const auto* index = std::get_if<std::int32_t>(&action);
  const auto* act = std::get_if<std::string_view>(&action);
  if (index != nullptr && *index >= 0 && environment_.mask()[static_cast<std::size_t>(*index)] == 0)
    return std::nullopt;
  if (act != nullptr && environment_.instance().find_act_error(*act)) return std::nullopt;
  if (!has_live_extension_) {
    if (index != nullptr) return environment_.reply(*index);
    if (act != nullptr) return std::string(*act);
    task().require(DG_EXTENSION_LIVE, "a reply to a set of actions");
  }
  environment_.step(action);
  dg_end_reason end_reason = DG_END_NONE;
  return environment_.instance().read_reply(end_reason);
}

std::int32_t find_action(const TaskSpec& task, std::string_view name) {
  const auto names = task.actions | std::views::transform(&Action::name);
  if (const auto exact = std::ranges::find(names, name); exact != names.end()) {
    return static_cast<std::int32_t>(exact - names.begin());
  }
  const auto found = std::ranges::find_if(names, [&](const std::string& known) { return boost::iequals(known, name); });
  if (found == names.end())
    throw BadInput("unknown action '{:.100}'; {}", name, suggest_name(name, std::ranges::to<std::vector>(names)));
  return static_cast<std::int32_t>(found - names.begin());
}

}  // namespace dialgym::host
