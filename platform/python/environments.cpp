// _native.Session: a LocalSession that takes and gives Python objects. dialgym/local_session.py adds the locking.
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "array_pool.hpp"
#include "local_session.hpp"

namespace dialgym::host::python {
namespace {

using namespace nb::literals;
using namespace sessions;

// As an entry of the protocol's `actions`.
Command to_command(nb::handle action) {
  if (action.is_none()) return no_op_command;
  if (nb::isinstance<nb::list>(action)) return nb::cast<std::vector<std::int32_t>>(action);
  if (!nb::isinstance<nb::str>(action)) return nb::cast<std::int64_t>(action);
  auto text = nb::cast<std::string>(action);
  return text == "reset" ? Command(reset_command) : Command(std::move(text));
}

nb::list to_flag_list(std::span<const std::uint8_t> flags) {
  nb::list list;
  for (const std::uint8_t flag : flags) list.append(flag != 0);
  return list;
}

// Makes short vectors by copying one array, which takes half the time of numpy.empty and the buffer protocol.
template <class T>
class VectorFactory {
 public:
  explicit VectorFactory(std::size_t size) : source_({size}), copy_(source_.object.attr("__copy__")) {}

  std::span<T> values() const { return source_.values; }
  nb::object copy_values() const { return copy_(); }

 private:
  Array<T> source_;
  nb::object copy_;
};

class SessionBinding {
 public:
  explicit SessionBinding(std::unique_ptr<LocalSession> session)
      : session_(std::move(session)),
        pool_(envs().size(), envs().width()),
        observation_(envs().width()),
        mask_(envs().action_count()) {}

  LocalSession& session() { return *session_; }

  // These two are Gymnasium's `reset` and `step` for one environment. Without an encoder they are atomic: they keep
  // the GIL, and finish reading the session before they allocate a container, which may start a garbage collection.
  nb::object reset_single() {
    const auto [observation, mask] = execute_single(reset_command);
    return nb::make_tuple(observation, create_info(mask));
  }
  nb::object step_single(std::int64_t index) {
    const auto [observation, mask] = execute_single(index);
    const StepOutcomes& outcomes = envs().outcomes();
    const float reward = outcomes.rewards[0];
    const bool is_done = outcomes.done[0] != 0;
    const bool is_success = outcomes.success[0] != 0;
    const std::int32_t cause = outcomes.failures[0];
    const nb::dict info = create_info(mask);
    if (is_done) {
      info[success_key_] = is_success;
      info[is_success_key_] = is_success;
      info[failure_key_] = cause == DG_NONE ? nb::none() : nb::cast(envs().task().spec().failure_causes[cause]);
    }
    return nb::make_tuple(observation, reward, is_done, false, info);
  }

  // These give the fields of StepResult.
  nb::object step_indexes(const nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>& indexes) {
    commands_.resize(indexes.size());
    std::copy_n(indexes.data(), commands_.size(), commands_.begin());
    return execute_batch({});
  }
  nb::object step_commands(const nb::list& actions, std::optional<std::uint64_t> batch_seed,
                           decltype(ResetSeeds::env_seeds) env_seeds) {
    read_commands(actions);
    return execute_batch({batch_seed, std::move(env_seeds)});
  }

  // Gives the fields of TextStepResult.
  nb::object step_text(const nb::list& calls, std::optional<std::uint64_t> batch_seed,
                       decltype(ResetSeeds::env_seeds) env_seeds) {
    read_commands(calls);
    execute_commands({batch_seed, std::move(env_seeds)}, {});
    const StepOutcomes& outcomes = envs().outcomes();
    nb::list observations;
    for (std::size_t row = 0; row < envs().row_count(); ++row) {
      observations.append(decode_text(envs().text_observation(row)));
    }
    return nb::make_tuple(outcomes.rewards, outcomes.failures, to_flag_list(outcomes.done),
                          to_flag_list(outcomes.success), to_flag_list(outcomes.running),
                          to_flag_list(outcomes.tool_errors), outcomes.turn_counts, observations);
  }

  // Both give None before the first reset.
  nb::object copy_masks() {
    return is_started() ? copy_to_array<bool>(envs().masks(), {envs().size(), envs().action_count()}) : nb::none();
  }
  nb::object copy_observations() {
    if (!is_started()) return nb::none();
    const Array<float> observations = pool_.allocate();
    envs().copy_observations(observations.values);
    return observations.object;
  }

 private:
  SessionEnvs& envs() { return session_->envs(); }

  bool is_started() {
    for (std::size_t env_index = 0; env_index < envs().size(); ++env_index) {
      if (envs().started(env_index)) return true;
    }
    return false;
  }

  // Returns the observation and the mask.
  std::pair<nb::object, nb::object> execute_single(const Command& command) {
    session_->step({&command, 1}, {}, observation_.values());
    std::ranges::copy(envs().masks(), mask_.values().begin());
    return {observation_.copy_values(), mask_.copy_values()};
  }

  nb::dict create_info(nb::handle mask) const {
    nb::dict info;
    info[mask_key_] = mask;
    return info;
  }

  void read_commands(const nb::list& actions) {
    commands_.clear();
    for (const nb::handle action : actions) commands_.push_back(to_command(action));
  }

  void execute_commands(const ResetSeeds& seeds, std::span<float> observations) {
    std::optional<GilRelease> release;
    if (envs().size() > 1 || session_->served().encoder) release.emplace();  // One turn is shorter than a handoff.
    session_->step(commands_, seeds, observations);
  }

  nb::object execute_batch(const ResetSeeds& seeds) {
    const Array<float> observations = pool_.allocate();
    execute_commands(seeds, observations.values);
    const SessionEnvs& batch = envs();
    const StepOutcomes& outcomes = batch.outcomes();
    const std::size_t size = batch.size();
    const std::size_t final_count = batch.row_count() - size;
    return nb::make_tuple(copy_to_array<double>(outcomes.rewards, {size}),
                          copy_to_array<std::int32_t>(outcomes.failures, {size}),
                          copy_to_array<bool>(outcomes.done, {size}), copy_to_array<bool>(outcomes.success, {size}),
                          copy_to_array<bool>(outcomes.running, {size}),
                          copy_to_array<std::int8_t>(batch.masks(), {size, batch.action_count()}), observations.object,
                          copy_to_array<std::int8_t>(batch.final_masks(), {final_count, batch.action_count()}),
                          copy_to_array<float>(batch.final_observations(), {final_count, batch.width()}));
  }

  std::unique_ptr<LocalSession> session_;
  ArrayPool pool_;
  std::vector<Command> commands_;
  VectorFactory<float> observation_;
  VectorFactory<std::int8_t> mask_;
  nb::str mask_key_{"action_mask"}, success_key_{"success"}, is_success_key_{"is_success"}, failure_key_{"failure"};
};

void open_session(SessionBinding* self, std::string_view open_request, const std::filesystem::path& encoder,
                  const Overrides& encoder_options, std::size_t thread_count, const std::filesystem::path& out,
                  const std::string& seed, const std::string& dialogue_count) {
  ScoringSettings scoring{.output_directory = out, .is_transient = true};
  scoring.set_seed(seed);
  scoring.set_dialogue_count(dialogue_count);
  new (self) SessionBinding(
      std::make_unique<LocalSession>(open_request, EncoderSettings{encoder, encoder_options}, scoring, thread_count));
}

nb::object describe_session(SessionBinding& self) {
  const ServedTask& served = self.session().served();
  const std::optional<std::size_t> dialogue_count = self.session().get_dialogue_count();
  return load_json(
      dump_json({{"task", served.description},
                 {"dialogues", dialogue_count ? Json(*dialogue_count) : Json()},
                 {"encoder_options", served.encoder ? served.encoder->options().to_json() : Json::object()}}));
}

}  // namespace

void bind_environments(nb::module_& module) {
  nb::class_<SessionBinding>(module, "Session")
      .def("__init__", open_session, "open_request"_a, "encoder"_a, "encoder_options"_a, "thread_count"_a, "out"_a,
           "seed"_a, "dialogue_count"_a)
      .def("describe", describe_session)
      .def("reset_single", &SessionBinding::reset_single)
      .def("step_single", &SessionBinding::step_single)
      .def("step_indexes", &SessionBinding::step_indexes)
      .def("step_commands", &SessionBinding::step_commands, "actions"_a, "batch_seed"_a.none(), "env_seeds"_a.none())
      .def("step_text", &SessionBinding::step_text, "calls"_a, "batch_seed"_a.none(), "env_seeds"_a.none())
      .def("copy_masks", &SessionBinding::copy_masks)
      .def("copy_observations", &SessionBinding::copy_observations)
      .def("answer_request", [](SessionBinding& self,
                                std::string_view request) { return load_json(self.session().answer_request(request)); })
      .def("copy", [](SessionBinding& self) { return SessionBinding(std::make_unique<LocalSession>(self.session())); })
      .def("save_state",
           [](SessionBinding& self) {
             const std::string state = self.session().save_state();
             return nb::bytes(state.data(), state.size());
           })
      .def("load_state", [](SessionBinding& self,
                            const nb::bytes& state) { self.session().load_state({state.c_str(), state.size()}); })
      .def("close", [](SessionBinding& self) { self.session().close(); })
      .def("detach", [](SessionBinding& self) { self.session().detach(); });
  module.def("list_tasks", [] { return load_json(Catalog(Origin::in_process, {}).get_list_reply()); });
  module.def("is_plugin_path", [](const std::filesystem::path& name) { return is_plugin_path(name); });
}

}  // namespace dialgym::host::python
