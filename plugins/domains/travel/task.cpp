#include "travel/task.hpp"

#include <algorithm>
#include <system_error>

#include <dialgym/error.hpp>
#include <dialgym/format.hpp>

#include "travel/dialogue.hpp"
#include "travel/hard/dialogue.hpp"
#include "travel/hard/layout.hpp"
#include "travel/layout.hpp"

namespace dialgym::travel {
namespace {

namespace fs = std::filesystem;

struct UserKind {
  std::string_view name, summary;
  std::optional<Subtask> flexible;
};

constexpr std::array<UserKind, 3> user_kinds{{
    {"a", "one value a slot", std::nullopt},
    {"b", "fall-back values for the flight", flight},
    {"c", "fall-back values for the hotel", hotel},
}};

constexpr std::string_view frames_domain = "travel";
constexpr std::string_view demo_domain = "travel-demo";
constexpr std::string_view hard_prefix = "hard-";
constexpr std::string_view corpus_file = "frames/facts.tsv";

std::optional<fs::path> find_corpus_file(const DataFolders& directories) {
  for (const fs::path& directory : directories) {
    std::error_code ignored;
    if (fs::is_regular_file(directory / corpus_file, ignored)) return directory / corpus_file;
  }
  return std::nullopt;
}

Vocabulary get_user_vocabulary(const Vocabulary& vocabulary, bool is_hard) {
  return {vocabulary.type,
          {vocabulary.slots.begin(), vocabulary.slots.begin() + (is_hard ? hard_user_slot_count : user_slot_count)}};
}

}  // namespace

std::vector<TaskEntry> list_tasks(const DataFolders& directories, bool is_hard) {
  std::vector<TaskEntry> tasks;
  const auto add = [&](std::string_view domain, std::string_view summary, bool available) {
    for (const UserKind& kind : user_kinds) {
      tasks.push_back({format_text("{}/{}{}", domain, is_hard ? hard_prefix : "", kind.name),
                       format_text("{}: {}{}", summary, kind.summary, is_hard ? "; the policy keeps the ties" : ""),
                       available});
    }
  };
  add(demo_domain, "A flight and a hotel, on a synthetic corpus, built in", true);
  add(frames_domain, "A flight and a hotel, on Frames", find_corpus_file(directories).has_value());
  return tasks;
}

TaskSource find_task(std::string_view id, const DataFolders& directories) {
  const std::size_t slash = id.find('/');
  const std::string_view domain = id.substr(0, slash);
  const std::string_view setting = id.substr(slash + 1);
  const bool is_hard = setting.starts_with(hard_prefix);
  const auto* const kind =
      std::ranges::find(user_kinds, setting.substr(is_hard ? hard_prefix.size() : 0), &UserKind::name);
  if ((domain != frames_domain && domain != demo_domain) || kind == user_kinds.end()) {
    throw BadInput("unknown task '{}': {} and {} have the settings a, b, c, hard-a, hard-b and hard-c", id,
                   frames_domain, demo_domain);
  }

  TaskSource source{.id = std::string(id), .flexible = kind->flexible, .is_hard = is_hard};
  if (domain == demo_domain) {
    source.corpus_data = make_demo_corpus_data();
    source.data_visibility = DG_DATA_PUBLIC;
  } else if (const auto file = find_corpus_file(directories)) {
    source.corpus_data = read_corpus_data(*file);
    source.files = {file->string()};
  } else {
    std::string searched;
    for (const fs::path& directory : directories) searched += (searched.empty() ? "" : ", ") + directory.string();
    throw BadInput(
        "the task {} needs the Frames corpus: get it from microsoft.com/en-us/research/project/frames-dataset, and run "
        "`dialgym data import frames FILE`. {}/{} is synthetic and needs no data. None of these directories has {}: {}",
        id, demo_domain, setting, corpus_file, searched);
  }
  hold_out_users(source.corpus_data);
  return source;
}

Task::Task(const TaskSource& source, double error_rate, int patience)
    : flexible(source.flexible),
      patience(source.is_hard ? std::optional(patience) : std::nullopt),
      database(source.corpus_data),
      goals(source.corpus_data, database),
      sequences(source.corpus_data, source.is_hard),
      user_vocabulary(get_user_vocabulary(database.vocabulary(), source.is_hard)),
      channel(user_vocabulary, error_rate, error_rate > 0 ? &dstc2_set1 : nullptr),
      task_spec(source.is_hard ? hard::make_spec(user_vocabulary) : make_common_spec()) {
  task_spec.id = source.id;
  task_spec.error_rate = error_rate;
  task_spec.data_files = source.files;
  task_spec.data_visibility = source.data_visibility;
  task_spec.extensions.push_back({DG_EXTENSION_TOKEN_SLOTS, &sequences.token_slots()});
}

void Task::write_clean_targets(Script script, std::span<float> targets) const {
  if (patience) {
    hard::Dialogue dialogue(*this);
    hard::Tracker clean_tracker(database);
    return dialogue.write_clean_targets(script, targets, clean_tracker, [&](std::span<float> row) {
      hard::write_observation(clean_tracker, task_spec.observation, dialogue.turn_count(), row);
    });
  }
  Dialogue dialogue(*this);
  Tracker clean_tracker(database);
  dialogue.write_clean_targets(script, targets, clean_tracker, [&](std::span<float> row) {
    write_observation(clean_tracker, dialogue.tracker(), dialogue.turn_count(), row);
  });
}

std::string Task::transcript(Script script, bool reveal_hidden) const {
  if (patience) return hard::Dialogue(*this).make_transcript(script, reveal_hidden);
  return Dialogue(*this).make_transcript(script, reveal_hidden);
}

}  // namespace dialgym::travel
