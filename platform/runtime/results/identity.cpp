#include "identity.hpp"

#include <link.h>

#include "platform/runtime/support/checksum.hpp"

namespace dialgym::host {
namespace {

// Of the ELF notes, with the linker's build id, of the binary that holds this library. Hashing the whole file would
// double the start-up time.
std::string compute_build_checksum() {
  std::string notes;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* context) {
        auto& object_notes = *static_cast<std::string*>(context);
        object_notes.clear();
        const auto own_offset = reinterpret_cast<std::uintptr_t>(&get_dialgym_version) - object->dlpi_addr;
        int holds_this_library = 0;
        for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
          const auto* bytes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
          if (segment.p_type == PT_NOTE) object_notes.append(bytes, segment.p_memsz);
          if (segment.p_type == PT_LOAD && own_offset - segment.p_vaddr < segment.p_memsz) holds_this_library = 1;
        }
        return holds_this_library;
      },
      &notes);
  return compute_sha256(notes);
}

PluginIdentity make_plugin_identity(const Plugin& plugin, const OptionValues& options) {
  const std::optional<ScriptOrigin>& script = plugin.script();
  return {plugin.id(), plugin.descriptor().version, plugin.is_builtin(),
          script ? script->sha256 : compute_file_sha256(plugin.library()), options.to_list()};
}

}  // namespace

std::string_view get_dialgym_version() { return DIALGYM_VERSION; }

TaskShape get_task_shape(const TaskSpec& task) {
  std::string names;
  for (const std::string& label : task.observation.labels) names += label + '\n';
  for (const Action& action : task.actions) names += action.name + '\n';
  return {task.observation.width, task.actions.size(), compute_sha256(names)};
}

TaskIdentity make_task_identity(const Task& task) {
  const TaskSpec& spec = task.spec();
  return {spec.id, spec.version, make_plugin_identity(task.plugin(), task.options()), task.data_checksums(),
          spec.leaks_hidden_state};
}

RunIdentity make_identity(const Task& task, const RunConfig& config) {
  RunIdentity identity{.config = config,
                       .task = make_task_identity(task),
                       .error_rate = task.spec().error_rate,
                       .leaks_hidden_state = task.spec().leaks_hidden_state,
                       .changed_options = task.options().list_changed(),
                       .dialgym_version = std::string(get_dialgym_version()),
                       .build_sha256 = compute_build_checksum()};
  identity.config.task = task.spec().id;
  return identity;
}

void RunIdentity::add_plugin(const Plugin& plugin, const OptionValues& options,
                             std::optional<std::size_t> declared_dialogues) {
  (plugin.descriptor().kind == DG_PLUGIN_ENCODER ? encoder : policy) = make_plugin_identity(plugin, options);
  const Checksums checksums = options.compute_file_checksums();
  files.insert_range(checksums);
  if (!declared_dialogues && !checksums.empty()) pretraining_dialogues.reset();
  if (declared_dialogues && *declared_dialogues > max_pretraining_dialogues) {
    plugin.throw_contract_error(format_text("declares {} pretraining dialogues, more than the limit of {}",
                                            *declared_dialogues, max_pretraining_dialogues));
  }
  if (pretraining_dialogues) *pretraining_dialogues += declared_dialogues.value_or(0);
}

void RunIdentity::set_saved_encoder(EncoderProvenance provenance) {
  leaks_hidden_state = leaks_hidden_state || provenance.leaks_hidden_state;
  saved_encoder = std::move(provenance);
}

}  // namespace dialgym::host
