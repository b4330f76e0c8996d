// The JSON form of identities and results; docs/formats.md describes it. Parsing throws BadInput, which names
// `source`, if a key is missing or has another type.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "platform/runtime/env/seeds.hpp"
#include "platform/runtime/support/json.hpp"
#include "result.hpp"

namespace dialgym::host {

Json make_json(const RunIdentity& identity);
Json make_json(const TestResult& test);
Json make_json(const RunResult& result);
// On one line, or indented.
std::string dump_identity(const RunIdentity& identity, bool indented = false);
// With Split::validation, the scores are under the key `validation`, without actions, and there is no key `test`.
std::string dump_result(const RunResult& result, Split split = Split::test);

// The config that repeats the run. `json` is an identity or a result.
RunConfig parse_run_config(const Json& json);
RunIdentity parse_identity(const Json& json, std::string_view source);
RunIdentity parse_identity_text(std::string_view text, std::string_view source);
// Of run.json or result.json.
RunIdentity read_identity(const std::filesystem::path& file);
// Of a local run.
RunResult read_result(const std::filesystem::path& file);

// The first key that prevents the saved run from continuing as the requested one, with both values. A built-in plugin
// raises its version when its results change, so it may have been rebuilt; another's author may forget to.
std::optional<std::string> find_resume_conflict(const RunIdentity& saved, const RunIdentity& requested);
// Whether all that decides a result is the same, every plugin's library included.
bool have_same_inputs(const RunIdentity& first, const RunIdentity& second);

}  // namespace dialgym::host
