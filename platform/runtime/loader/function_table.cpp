#include "function_table.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <dialgym/abi/action_sets.h>
#include <dialgym/abi/acts.h>
#include <dialgym/abi/budget.h>
#include <dialgym/abi/clean_target.h>
#include <dialgym/abi/corpus.h>
#include <dialgym/abi/dialogue_metrics.h>
#include <dialgym/abi/encoder_training.h>
#include <dialgym/abi/expert.h>
#include <dialgym/abi/generation.h>
#include <dialgym/abi/learning.h>
#include <dialgym/abi/live.h>
#include <dialgym/abi/nearest_sets.h>
#include <dialgym/abi/parallel.h>
#include <dialgym/abi/portable.h>
#include <dialgym/abi/pretrained.h>
#include <dialgym/abi/replay.h>
#include <dialgym/abi/snapshot.h>
#include <dialgym/abi/temperature.h>
#include <dialgym/abi/text.h>
#include <dialgym/abi/tracking.h>
#include <dialgym/abi/transcript.h>
#include <dialgym/format.hpp>

namespace dialgym::host {
namespace {

// The required counts never change: a function that is added to a table is optional.
constexpr std::array<TableLayout, 3> kind_layouts{
    {{8, sizeof(dg_domain_functions)}, {5, sizeof(dg_encoder_functions)}, {4, sizeof(dg_agent_functions)}}};

using ExtensionLayout = std::pair<std::string_view, TableLayout>;
constexpr ExtensionLayout extension_layouts[]{
    {DG_EXTENSION_ACTION_SETS, {1, sizeof(dg_action_sets_functions)}},
    {DG_EXTENSION_ACTS, {4, sizeof(dg_acts_functions)}},
    {DG_EXTENSION_BELIEF_INPUT, {2, sizeof(dg_belief_input_functions)}},
    {DG_EXTENSION_BUDGET, {1, sizeof(dg_budget_functions)}},
    {DG_EXTENSION_CLEAN_TARGET, {1, sizeof(dg_clean_target_functions)}},
    {DG_EXTENSION_CORPUS, {1, sizeof(dg_corpus_functions)}},
    {DG_EXTENSION_DIALOGUE_METRICS, {1, sizeof(dg_dialogue_metrics_functions)}},
    {DG_EXTENSION_ENCODER_TRAINING, {4, sizeof(dg_encoder_training_functions)}},
    {DG_EXTENSION_EXPERT, {1, sizeof(dg_expert_functions)}},
    {DG_EXTENSION_GENERATION, {3, sizeof(dg_generation_functions)}},
    {DG_EXTENSION_HEARD, {1, sizeof(dg_heard_functions)}},
    {DG_EXTENSION_LEARNING, {6, sizeof(dg_learning_functions)}},
    {DG_EXTENSION_LIKELIHOOD, {1, sizeof(dg_likelihood_functions)}},
    {DG_EXTENSION_LIVE, {4, sizeof(dg_live_functions)}},
    {DG_EXTENSION_NEAREST_SETS, {1, sizeof(dg_nearest_sets_functions)}},
    {DG_EXTENSION_PARALLEL, {1, sizeof(dg_parallel_functions)}},
    {DG_EXTENSION_PORTABLE, {0, sizeof(dg_portable_functions)}},
    {DG_EXTENSION_PRETRAINED, {1, sizeof(dg_pretrained_functions)}},
    {DG_EXTENSION_PRETRAINING, {1, sizeof(dg_pretraining_functions)}},
    {DG_EXTENSION_REPLAY, {3, sizeof(dg_replay_functions)}},
    {DG_EXTENSION_SNAPSHOT, {1, sizeof(dg_snapshot_functions)}},
    {DG_EXTENSION_TEMPERATURE, {2, sizeof(dg_temperature_functions)}},
    {DG_EXTENSION_TEXT, {6, sizeof(dg_text_functions)}},
    {DG_EXTENSION_TRACKING, {1, sizeof(dg_tracking_functions)}},
    {DG_EXTENSION_TRANSCRIPT, {1, sizeof(dg_transcript_functions)}}};

}  // namespace

std::optional<FunctionTable> copy_function_table(const void* table, TableLayout layout) {
  if (table == nullptr) return std::nullopt;
  FunctionTable copy(layout.size / sizeof(void*));
  std::memcpy(static_cast<void*>(copy.data()), table, std::min(*static_cast<const std::size_t*>(table), layout.size));
  if (std::ranges::contains(std::span(copy).subspan(1, layout.required_count), nullptr)) return std::nullopt;
  return copy;
}

TableLayout get_table_layout(dg_plugin_kind kind) { return kind_layouts.at(static_cast<std::size_t>(kind)); }

void ExtensionSet::add(std::span<const dg_extension> extensions, bool allow_removal) {
  for (const dg_extension& extension : extensions) {
    if (extension.id == nullptr) throw std::invalid_argument("an extension has no `id`");
    const auto* known = std::ranges::find(extension_layouts, extension.id, &ExtensionLayout::first);
    if (known == std::end(extension_layouts)) continue;
    tables_.erase(extension.id);
    if (extension.functions == nullptr && allow_removal) continue;
    std::optional<FunctionTable> table = copy_function_table(extension.functions, known->second);
    if (!table) {
      throw std::invalid_argument(format_text("set `size` and every function of the extension {}", extension.id));
    }
    tables_.emplace(extension.id, *std::move(table));
  }
}

}  // namespace dialgym::host
