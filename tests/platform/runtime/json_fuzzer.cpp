// parse_json gives what the library's own builder does, unless the text is past a limit or repeats a key.
#include <nlohmann/json.hpp>

#include <dialgym/error.hpp>

#include "fuzzing/target.hpp"
#include "platform/runtime/support/json.hpp"

namespace dialgym::fuzzing {

std::string name() { return "json"; }

std::vector<std::string> examples() {
  return {R"({"b":[1,-2,0.5e3,[],{},[{"a":null}]],"a":{"b":true,"":"\u00e9\n"},"c":18446744073709551615})",
          "\xEF\xBB\xBF [ \"x\" ,\r\n false ]", "7", std::string(64, '[') + std::string(64, ']')};
}

bool accepts(std::string_view input) {
  try {
    const host::Json value = host::parse_json(input, "it");
    require(value.dump() == host::Json::parse(input).dump(), "the value is the library's");
    return true;
  } catch (const BadInput& error) {
    const std::string_view message = error.what();
    require(message.starts_with("it is nested") || message.starts_with("it has the key") || !host::Json::accept(input),
            "what it calls invalid is so");
    return false;
  }
}

}  // namespace dialgym::fuzzing
