#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>

#include "dialogue/choices.hpp"
#include "dialogue/text/tools.hpp"
#include "slot_filling/text.hpp"

namespace dialgym::slot_filling {
namespace {

constexpr std::string_view built_in_phrasings =
#include "phrasings.json.inc"
    ;

// For PyDial's CamHotels and TV. Another domain's slots of these names may have any values.
constexpr std::string_view cam_hotels_phrasings = R"({"slots": {
  "type": {"nouns": "place to stay"},
  "kind": {"predicates": ["be {a value}", "be run as {a value}", "operate as {a value}"]}}})";
constexpr std::string_view television_phrasings = R"({"slots": {"eco": {
  "predicates": ["have an energy rating of {value}", "be in energy class {value}", "be rated {value} for energy"],
  "values": {
    "aplus": ["have an energy rating of A+", "be in energy class A+", "be rated A+ for energy"],
    "aplusplus": ["have an energy rating of A++", "be in energy class A++", "be rated A++ for energy"]}}}})";

constexpr std::uintmax_t max_phrasings_bytes = 1 << 20;

// Beside NAME-rules.json, which is the first of the task's files. Empty if there is none.
std::filesystem::path find_phrasings_file(const Task& task) {
  if (task.task_spec.data_files.empty()) return {};
  std::string path = task.task_spec.data_files.front();
  path.replace(path.rfind("-rules"), std::string::npos, "-phrasings.json");
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) ? path : "";
}

std::string read_phrasings_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw BadInput("{}: cannot be read", path.string());
  if (std::filesystem::file_size(path) > max_phrasings_bytes) {
    throw BadInput("{}: is over the limit of 1 MB", path.string());
  }
  return {std::istreambuf_iterator(file), {}};
}

// A mistyped slot or value would silently leave the default phrasing.
void validate_slot_phrases(const std::string& name, const SlotPhrases& phrases, const Vocabulary& vocabulary) {
  if (name == "type" || name == "*") return;
  const auto slot = std::ranges::find(vocabulary.slots, name, &SlotVocabulary::name);
  if (slot == vocabulary.slots.end()) {
    throw BadInput("unknown slot '{}'{}", truncate_text(name),
                   describe_choices(name, vocabulary.slots | std::views::transform(&SlotVocabulary::name)));
  }
  for (const auto& [value, predicates] : phrases.values) {
    if (const std::string& text = slot->text(parse_value(value, *slot)); text != value) {
      throw BadInput("write the {} '{}' as '{}'", name, value, text);
    }
  }
}

void add_binary_slots(const Vocabulary& vocabulary, Phrasebook& phrasebook) {
  for (const SlotVocabulary& slot : vocabulary.slots) {
    for (const auto& [yes, no] : {std::pair{"yes", "no"}, {"true", "false"}, {"1", "0"}, {"y", "n"}}) {
      if (slot.listed_count() == 2 && slot.find(yes) && slot.find(no)) phrasebook.add_binary_slot(slot.name(), yes, no);
    }
  }
}

}  // namespace

Phrasebook load_phrasebook(const Task& task) {
  Phrasebook phrasebook(built_in_phrasings);
  const Vocabulary& vocabulary = task.domain.vocabulary;
  if (vocabulary.type == "placetostay") phrasebook.load(cam_hotels_phrasings, "the built-in phrasings");
  if (const std::optional<SlotId> eco = vocabulary.find("eco");
      eco && vocabulary.slots[*eco].find("aplus") && vocabulary.slots[*eco].find("aplusplus")) {
    phrasebook.load(television_phrasings, "the built-in phrasings");
  }
  if (const std::filesystem::path path = find_phrasings_file(task); !path.empty()) {
    for (const std::string& slot : phrasebook.load(read_phrasings_file(path), path.string())) {
      try {
        validate_slot_phrases(slot, phrasebook.get_slot(slot), vocabulary);
      } catch (const BadInput& error) {
        throw BadInput("{}: {}", path.string(), error.what());
      }
    }
  }
  add_binary_slots(vocabulary, phrasebook);
  return phrasebook;
}

}  // namespace dialgym::slot_filling
