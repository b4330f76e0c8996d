// One environment's side of a dialogue in text: it executes tool calls, and limits those that cost no turn.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <dialgym/bytes.hpp>

#include "text_interface.hpp"

namespace dialgym::host {

// Of one turn. Another search or part is an error, and the last allowed error forfeits the turn.
inline constexpr std::uint32_t max_turn_searches = 8;
inline constexpr std::uint32_t max_turn_parts = 64;
inline constexpr std::uint32_t max_turn_errors = 3;

// It does not depend on the outcome, nor on a last reply that no decision follows.
inline constexpr std::string_view final_text_observation = "The dialogue has ended.";

class TextDialogue {
 public:
  // Executes the untrusted `call`. Returns the act that the environment must step with, if the call ends the turn. An
  // empty act forfeits it, so the task needs on_masked = waste. The act is valid until `observe`.
  std::optional<std::string_view> execute_call(const TextInterface& text, const EnvInstance& environment,
                                               std::string_view call);
  // Call it after each reset and step of the environment.
  void observe(const TextInterface& text, const EnvInstance& environment);

  // The user's turn, or else the result of the last call.
  const std::string& observation() const { return observation_; }
  bool has_error() const { return has_error_; }
  // The calls with `more` that this turn has had.
  std::size_t part_count() const { return counts_.parts; }

  void save(Writer& writer) const;
  void load(Reader& reader);

 private:
  struct TurnCounts {
    std::uint32_t searches = 0, parts = 0, errors = 0;
  };

  // Returns whether the call completes the turn's act, or else the error's message.
  std::expected<bool, std::string> try_call(const TextInterface& text, const EnvInstance& environment,
                                            std::string_view call);

  std::string observation_;
  std::string act_;  // The parts so far.
  TurnCounts counts_;
  bool has_error_ = false;
};

}  // namespace dialgym::host
