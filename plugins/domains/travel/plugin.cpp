// The composite task of Peng et al. 2017, on the Frames corpus of El Asri et al. 2017 or on a synthetic one.
#include <dialgym/domain.hpp>

#include "travel/dialogue.hpp"
#include "travel/hard/dialogue.hpp"
#include "travel/query.hpp"
#include "travel/text.hpp"

namespace dialgym::travel {
namespace {

template <bool IsHard>
struct ExportedTask : Task {
  static std::vector<TaskEntry> list(const DataFolders& data) { return list_tasks(data, IsHard); }

  ExportedTask(std::string_view id, const Settings& settings, const DataFolders& data)
      : Task(find_task(id, data), settings.real("error_rate"),
             IsHard ? static_cast<int>(settings.integer("patience")) : 0) {
    if (patience.has_value() != IsHard)
      throw BadInput("the task {} belongs to the plugin {}", id, IsHard ? "travel" : "travel-hard");
  }

  void clean_targets(Script script, Rows<float> targets) const {
    write_clean_targets(script, {targets.data_handle(), targets.size()});
  }
  void query_database(std::span<const dg_field> constraints, dg_row_sink rows) const {
    query_rows(database, constraints, rows);
  }
  const dg_corpus& corpus(bool held_out) const { return sequences.split(held_out); }
  dg_budget default_budget() const { return {.train = 16'000, .test = 2000}; }
};

template <bool IsHard, class Env>
Plugin make_domain(About about) {
  return add_text<ExportedTask<IsHard>, Env, Text>(domain<ExportedTask<IsHard>, Env>(std::move(about)));
}

Option make_error_rate_option(double default_value) {
  return Option::real("error_rate", default_value, 0, 1, "The share of user acts that are misheard.");
}

Plugin make_plugin() {
  return make_domain<false, Dialogue>({
      .id = "travel",
      .version = "1",
      .summary = "Book a flight and a hotel that go together: on Frames, or in travel-demo on a synthetic corpus.",
      .options = {make_error_rate_option(default_error_rate)},
  });
}

Plugin make_hard_plugin() {
  return make_domain<true, hard::Dialogue>({
      .id = "travel-hard",
      .version = "1",
      .summary = "The hard settings of travel and travel-demo, where the policy must keep flight and hotel together.",
      .options = {make_error_rate_option(default_hard_error_rate),
                  Option::integer("patience", default_patience, 1, 2 * max_exchanges,
                                  "The number of corrections and repeated system acts at which the user hangs up.")},
  });
}

}  // namespace
}  // namespace dialgym::travel

DIALGYM_EXPORT(dialgym::travel::make_plugin(), dialgym::travel::make_hard_plugin())
