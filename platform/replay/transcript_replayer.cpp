#include "transcript_replayer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "platform/runtime/results/transcript.hpp"
#include "platform/runtime/support/json.hpp"

namespace dialgym::host {
namespace {

namespace dom = simdjson::dom;

template <class Value>
Value require_member(dom::element object, const char* key, std::string_view meaning) {
  Value value{};
  if (object[key].get(value) != simdjson::SUCCESS) throw BadInput("`{}` must be {}", key, meaning);
  return value;
}

std::string quote_text(std::string_view text) { return dump_json(Json(text)); }

}  // namespace

class TranscriptReplayer::Impl {
 public:
  explicit Impl(ReplaySession& session) : session_(&session) {
    const TaskSpec& spec = session.task().spec();
    for (std::size_t entry = 0; entry < spec.observation.width; ++entry) {
      const auto& labels = spec.observation.labels;
      belief_keys_.push_back(quote_text(labels.empty() ? std::to_string(entry) : labels[entry]) + ':');
    }
    for (const Action& action : spec.actions) action_names_.push_back(quote_text(action.name));
  }

  std::string_view replay(const std::string& line, std::size_t dialogue_index) {
    const dom::element dialogue = parse_line(line);
    if (double format = 0; dialogue["format"].get(format) == simdjson::SUCCESS && format != transcript_format) {
      throw BadInput("it is not of format {}, which this dialgym reads; upgrade dialgym", transcript_format);
    }
    const auto turns = require_member<dom::array>(dialogue, "turns", "a list of turns");
    session_->begin_replay(dialogue_index);
    output_.clear();
    copy_members(dialogue, {"turns"});
    output_.append_raw(R"("turns":[)");
    for (const dom::element turn : turns) {
      if (turn_number_++ > 0) output_.append_comma();
      replay_turn(turn);
    }
    turn_number_ = 0;
    output_.append_raw("]}\n");
    return output_.view().value();
  }

  std::size_t turn_number() const { return turn_number_; }

 private:
  dom::element parse_line(const std::string& line) {
    dom::element root;
    if (parser_.parse(line).get(root) == simdjson::SUCCESS && root.is_object() && is_within_limits(root, 1))
      return root;
    // simdjson names no position or cause, so the line is parsed again. It may only have an integer past 64 bits.
    if (line.contains("}\r{")) throw BadInput("its lines end in CR alone; save it with LF or CRLF");
    if (line[line.find_first_not_of(" \t\r")] == '[') {
      throw BadInput("it begins a JSON array; give one dialogue on each line");
    }
    return parser_.parse(dump_json(parse_json(line, "this line, which must hold a whole dialogue,"))).value();
  }

  // Those of parse_json: the depth, and no key twice. A false alarm only costs time.
  bool is_within_limits(dom::element value, std::size_t depth) {
    const auto is_child_valid = [&](dom::element child) {
      return !(child.is_array() || child.is_object()) || (depth < 32 && is_within_limits(child, depth + 1));
    };
    if (value.is_array()) return std::ranges::all_of(dom::array(value), is_child_valid);
    key_hashes_.clear();
    for (const auto [key, child] : dom::object(value)) key_hashes_.push_back(std::hash<std::string_view>{}(key));
    std::ranges::sort(key_hashes_);
    if (std::ranges::adjacent_find(key_hashes_) != key_hashes_.end()) return false;
    return std::ranges::all_of(dom::object(value), is_child_valid, &dom::key_value_pair::value);
  }

  // Opens an object. Each member is followed by a comma.
  void copy_members(dom::element object, std::initializer_list<std::string_view> excluded_keys) {
    output_.start_object();
    for (const auto [key, value] : dom::object(object)) {
      if (std::ranges::contains(excluded_keys, key)) continue;
      output_.escape_and_append_with_quotes(key);
      output_.append_colon();
      if (std::string_view text; value.get(text) == simdjson::SUCCESS) {
        output_.escape_and_append_with_quotes(text);
      } else {
        output_.append_raw(simdjson::minify(value));
      }
      output_.append_comma();
    }
  }

  void hear(dom::element turn) {
    nbest_.clear();
    for (const dom::element entry : require_member<dom::array>(turn, "nbest", "a list of [act, score]")) {
      dg_hypothesis& hypothesis = nbest_.emplace_back();
      if (entry.at(0).get(hypothesis.act) != simdjson::SUCCESS ||
          entry.at(1).get(hypothesis.score) != simdjson::SUCCESS || dom::array(entry).size() != 2) {
        throw BadInput("`nbest` must be a list of [act, score]");
      }
    }
    const auto system_act = require_member<std::string_view>(turn, "system", "the system's act");
    session_->environment().hear(std::string(system_act), nbest_);
  }

  void write_view() {
    const Environment& environment = session_->environment();
    output_.append_raw(R"("belief":{)");
    std::string_view separator;
    for (const auto [entry, value] : std::views::enumerate(environment.observation())) {
      if (value == 0) continue;
      output_.append_raw(std::exchange(separator, ","));
      output_.append_raw(belief_keys_[static_cast<std::size_t>(entry)]);
      // The shortest text for a float, so that 0.1F prints as 0.1.
      std::array<char, 32> buffer{};
      const std::string_view digits(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr);
      output_.append_raw(digits);
      if (!digits.contains('.') && !digits.contains('e')) output_.append_raw(".0");
    }
    output_.append_raw(R"(},"allowed":[)");
    separator = {};
    for (const auto [name, is_allowed] : std::views::zip(action_names_, environment.mask())) {
      if (is_allowed == 0) continue;
      output_.append_raw(std::exchange(separator, ","));
      output_.append_raw(name);
    }
    output_.end_array();
  }

  std::optional<ActionView> read_recorded_action(dom::element turn) const {
    if (dom::element value; turn["action"].get(value) != simdjson::SUCCESS || value.is_null()) return std::nullopt;
    const auto name = require_member<std::string_view>(turn, "action", "an action's name");
    const std::int32_t index = find_action(session_->task().spec(), name);
    if (!session_->environment().accepts(index)) throw BadInput("the mask forbids the action {}", name);
    return index;
  }

  void replay_turn(dom::element turn) {
    hear(turn);
    // This comes before write_view, since an encoder that replaces the tracker changes the belief and the mask.
    const auto action = session_->system() ? session_->select_action() : read_recorded_action(turn);
    copy_members(turn, {"belief", "allowed", "action", "reply"});
    write_view();
    if (const auto* index = action ? std::get_if<std::int32_t>(&*action) : nullptr; index != nullptr && *index >= 0) {
      output_.append_raw(R"(,"action":)");
      output_.append_raw(action_names_[static_cast<std::size_t>(*index)]);
    }
    if (const auto reply = action ? session_->reply(*action) : std::nullopt) {
      output_.append_raw(R"(,"reply":)");
      output_.append_raw(quote_text(*reply));
    }
    output_.end_object();
  }

  ReplaySession* session_;
  std::vector<std::string> belief_keys_;   // As JSON, each with its colon.
  std::vector<std::string> action_names_;  // As JSON.
  dom::parser parser_;
  simdjson::builder::string_builder output_;
  std::vector<std::size_t> key_hashes_;
  std::vector<dg_hypothesis> nbest_;
  std::size_t turn_number_ = 0;
};

TranscriptReplayer::TranscriptReplayer(ReplaySession& session) : impl_(std::make_unique<Impl>(session)) {}
TranscriptReplayer::~TranscriptReplayer() = default;

std::string_view TranscriptReplayer::replay(const std::string& line, std::size_t dialogue_index) {
  return impl_->replay(line, dialogue_index);
}

std::size_t TranscriptReplayer::turn_number() const { return impl_->turn_number(); }

}  // namespace dialgym::host
