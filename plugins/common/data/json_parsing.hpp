#pragma once

#include <string>
#include <string_view>

#include <simdjson.h>

namespace dialgym::data {

// The result lives in `parser`. Pads `text`, to avoid a copy. Throws BadInput with `source`, the line and the column.
simdjson::dom::element parse_json(simdjson::dom::parser& parser, std::string& text, std::string_view source);

}  // namespace dialgym::data
