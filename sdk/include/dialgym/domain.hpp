// Writing a domain: two ordinary classes, exported with domain<MyTask, MyEnv>(). Report an error by throwing.
//
//   class MyTask {  // Immutable, and shared by threads.
//     static std::vector<TaskEntry> list(const DataFolders& data);
//     MyTask(std::string_view id, const Settings& settings, const DataFolders& data);
//     TaskSpec spec() const;
//   };
//   class MyEnv {
//     explicit MyEnv(const MyTask& task);
//     void reset(std::uint64_t seed, View view);
//     Outcome step(std::int32_t action, View view);  // An allowed action, or DG_ACTION_WASTE.
//   };
//
// The domain also has each extension whose members it defines:
//
//   expert.h        Outcome MyEnv::expert_step(View view, std::int32_t& nearest_action);
//   heard.h         std::span<const dg_heard_item> MyEnv::heard();
//   replay.h        void MyEnv::begin_replay(std::uint64_t seed);
//                   void MyEnv::hear(std::string_view system_act, std::span<const dg_hypothesis> nbest, View view);
//                   std::string MyEnv::reply(std::int32_t action);
//   live.h          void MyEnv::begin_live(std::uint64_t seed);
//                   void MyEnv::hear_live(std::span<const dg_hypothesis> nbest, bool require_usable,
//                                         dg_ignored_sink ignored, View view);
//                   std::string MyEnv::read_reply(dg_end_reason& end_reason) const;
//                   std::string MyEnv::get_help(std::string_view slot) const;
//   snapshot.h      MyEnv& MyEnv::operator=(const MyEnv&);
//   clean_target.h  void MyTask::clean_targets(Script script, Rows<float> targets) const;
//   transcript.h    std::string MyTask::transcript(Script script, bool reveal_hidden) const;
//   corpus.h        const dg_corpus& MyTask::corpus(bool held_out) const;
//   budget.h        dg_budget MyTask::default_budget() const;
//   action_sets.h   Outcome MyEnv::step_set(ActionSet indexes, View view, std::int32_t& nearest_action);
//   acts.h          void MyEnv::validate_act(std::string_view act) const;
//                   Outcome MyEnv::step_act(std::string_view act, View view, std::int32_t& nearest_action);
//                   dg_turn_acts MyEnv::read_turn_acts();
//                   void MyTask::query_database(std::span<const dg_field> constraints, dg_row_sink rows) const;
//   tracking.h      void MyEnv::set_belief(View view);
//                   std::string MyEnv::resolve_action(std::int32_t action);
#pragma once

#include <type_traits>
#include <utility>

#include "detail/domain_abi.hpp"
#include "domain_types.hpp"
#include "plugin.hpp"
#include "random.hpp"

namespace dialgym {

template <class Task, class Env>
Plugin domain(About about) {
  using Abi = detail::DomainAbi<Task, Env>;
  Plugin plugin{DG_PLUGIN_DOMAIN, std::move(about), &Abi::functions};
  const auto add = [&](const char* id, const auto& functions) { plugin.extensions.push_back({id, &functions}); };
  if constexpr (requires { &Env::expert_step; }) add(DG_EXTENSION_EXPERT, Abi::expert());
  if constexpr (requires { &Env::heard; }) add(DG_EXTENSION_HEARD, Abi::heard());
  if constexpr (requires { &Env::begin_replay; }) add(DG_EXTENSION_REPLAY, Abi::replay());
  if constexpr (requires {
                  &Env::begin_live;
                  &Env::hear_live;
                })
    add(DG_EXTENSION_LIVE, Abi::live());
  if constexpr (std::is_copy_assignable_v<Env>) add(DG_EXTENSION_SNAPSHOT, Abi::snapshot());
  if constexpr (requires { &Task::clean_targets; }) add(DG_EXTENSION_CLEAN_TARGET, Abi::clean_target());
  if constexpr (requires { &Task::transcript; }) add(DG_EXTENSION_TRANSCRIPT, Abi::transcript());
  if constexpr (requires { &Task::corpus; }) add(DG_EXTENSION_CORPUS, Abi::corpus());
  if constexpr (requires { &Task::default_budget; }) add(DG_EXTENSION_BUDGET, Abi::budget());
  if constexpr (requires { &Env::step_set; }) add(DG_EXTENSION_ACTION_SETS, Abi::action_sets());
  if constexpr (requires {
                  &Env::step_act;
                  &Env::read_turn_acts;
                })
    add(DG_EXTENSION_ACTS, Abi::acts());
  if constexpr (requires {
                  &Env::set_belief;
                  &Env::resolve_action;
                })
    add(DG_EXTENSION_BELIEF_INPUT, Abi::belief_input());
  return plugin;
}

}  // namespace dialgym
