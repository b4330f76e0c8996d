// The native part of dialgym.load; see dialgym/deployment.py, which serialises the calls on each dialogue.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <memory>
#include <vector>

#include "bindings.hpp"
#include "platform/console/installation.hpp"
#include "platform/replay/live_dialogue.hpp"

namespace dialgym::host::python {
namespace {

struct LoadedRun {
  std::shared_ptr<const DialogueSystem> system;
};

LoadedRun load_run(const nb::bytes& directory, const std::string& task_id, const Overrides& task_options) {
  const std::filesystem::path path(std::string(directory.c_str(), directory.size()));
  const GilRelease released;
  Registry registry = open_registry();
  LoadedRun run{DialogueSystem::load(registry, SavedRun(path), task_id, task_options)};
  LiveDialogue::check_task(run.system->task());
  return run;
}

// `nbest` has tuples of bytes and a float. The caller does not share it, so its bytes outlive the call.
nb::tuple respond_to_nbest(LiveDialogue& dialogue, const nb::list& nbest) {
  std::vector<dg_hypothesis> hypotheses;
  hypotheses.reserve(nbest.size());
  for (const nb::handle entry : nbest) {
    hypotheses.push_back({nb::cast<nb::bytes>(entry[0]).c_str(), nb::cast<double>(entry[1])});
  }
  std::vector<IgnoredInput> ignored;
  {
    const GilRelease released;
    ignored = dialogue.respond(hypotheses);
  }
  nb::list ignored_list;
  for (const auto& [hypothesis_index, text, reason] : ignored) {
    ignored_list.append(nb::make_tuple(hypothesis_index, decode_text(text), decode_text(reason)));
  }
  return nb::make_tuple(decode_text(dialogue.system_act()), dialogue.end_reason(), ignored_list);
}

}  // namespace

void bind_live_dialogues(nb::module_& module) {
  nb::class_<LiveDialogue>(module, "LiveDialogue")
      .def("get_system_act", [](const LiveDialogue& dialogue) { return decode_text(dialogue.system_act()); })
      .def("respond", respond_to_nbest);
  nb::class_<LoadedRun>(module, "LoadedRun")
      .def("get_task_id", [](const LoadedRun& run) { return run.system->task().spec().id; })
      .def("start_dialogue",
           [](const LoadedRun& run, std::size_t index) { return new LiveDialogue(run.system, index); });
  module.def("load_run", load_run);
}

}  // namespace dialgym::host::python
