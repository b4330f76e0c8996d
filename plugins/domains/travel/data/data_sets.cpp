// The Frames corpus, which users download themselves and import. docs/formats.md has the stored format.
#include <iterator>
#include <utility>

#include "data/host.hpp"
#include "data/zip_archive.hpp"
#include "frames_facts.hpp"

namespace dialgym::data {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_file_size = 128 * megabyte;
constexpr std::string_view facts_path = "frames/facts.tsv";

std::string format_header_line(const Host& host, std::string_view body) {
  return format_text("dialgym-frames\t1\t{}\n", host.compute_sha256(body));
}

std::string format_summary(const FramesCounts& counts, const fs::path& output_path) {
  return format_text(
      "Frames is in {}\n"
      "  {} dialogues of {} users, with a mean rating of {:.3f}\n"
      "  {} turns: {} by users, {} by wizards\n"
      "  {} acts of {} kinds, with {} kinds of key\n"
      "  {} searches, which found {} distinct packages: {} hotels in {} cities\n"
      "Left out:\n"
      "  {} null ratings, from the mean\n"
      "  {} results that repeat a package\n"
      "  {} fields of searches that hold no usable number (such as \"\" or \"NaN\"); they count as not given\n"
      "  the words of every turn, so {} turns without an act are empty: the tasks work on acts\n"
      "  the values in acts, and the cities in searches: they are free text, and the results have the database's\n"
      "  every frame but each dialogue's last active one, and all else that no task reads",
      output_path.string(), counts.dialogues, counts.users, counts.mean_rating, counts.user_turns + counts.wizard_turns,
      counts.user_turns, counts.wizard_turns, counts.acts, counts.act_kinds, counts.key_kinds, counts.searches,
      counts.packages, counts.hotels, counts.cities, counts.null_ratings, counts.results - counts.packages,
      counts.invalid_fields, counts.empty_turns);
}

FramesFacts read_facts(const Host& host, const std::string& path) {
  std::string bytes = host.read_file(path, max_file_size);
  if (!bytes.starts_with("PK")) return extract_facts(std::move(bytes), path);
  std::string json = extract_zip_entry(std::exchange(bytes, {}), path, "frames.json", max_file_size);
  return extract_facts(std::move(json), "frames.json in " + path);
}

void import_frames(const Request& request) {
  const std::string input_path = request.get_value("file");
  const FramesFacts facts = read_facts(request.host, input_path);
  const std::string text = format_header_line(request.host, facts.lines) + facts.lines;
  if (text.size() > max_file_size) {
    throw BadInput("the facts of {} exceed a task's limit of {} MB", input_path, max_file_size / megabyte);
  }
  const fs::path output_path = request.output_directory / facts_path;
  request.host.lock_directory(output_path.parent_path());
  request.host.write_file(output_path, text);
  request.host.print_line(format_summary(facts.counts, output_path));
}

void verify_frames(const Request& request) {
  const std::optional<fs::path> path = request.find_file(facts_path);
  FileState state = FileState::missing;
  if (path) {
    const std::string text = request.host.read_file(*path, max_file_size);
    const std::string_view body = std::string_view(text).substr(text.find('\n') + 1);
    state = text.starts_with(format_header_line(request.host, body)) ? FileState::ok : FileState::changed;
  }
  print_file_state(request.host, state, path.value_or(facts_path));
  // Few users have Frames, so it is optional.
  if (state == FileState::changed || (state == FileState::missing && request.is_named)) {
    throw BadInput("Frames is missing or changed; `dialgym data import frames FILE` imports it");
  }
}

constexpr dg_data_parameter parameters[]{{"file", DG_DATA_PARAMETER_POSITIONAL, "FILE", "Its zip, or frames.json"}};

constexpr dg_data_set frames{.size = sizeof(dg_data_set),
                             .id = "frames",
                             .verify = handle_request<verify_frames>,
                             .import_files = handle_request<import_frames>,
                             .import_help = "The Frames corpus, for the travel tasks",
                             .parameter_count = std::size(parameters),
                             .parameters = parameters};

constexpr const dg_data_set* data_sets[]{&frames};
constexpr dg_data_library library{sizeof(dg_data_library), DG_ABI_VERSION, std::size(data_sets), data_sets};

}  // namespace
}  // namespace dialgym::data

const dg_data_library* dialgym_data_entry() { return &dialgym::data::library; }
