// Self-contained HTML pages, with plotly.js for their charts.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "platform/runtime/support/json.hpp"

namespace dialgym::host {

class Page {
 public:
  // `script` is a file of assets/. Throws if this build has no plotly.js.
  explicit Page(std::string_view script);

  // `body` is HTML. `data` becomes the script's global of that name.
  std::string render(std::string_view title, std::string_view body, const Json& data) const;

 private:
  std::string style_, scripts_;
};

// Also escapes control characters other than newline.
std::string escape_html(std::string_view text);

// To four decimals, which keeps the JSON short.
inline double round_for_chart(double value) { return std::round(value * 1e4) / 1e4; }

}  // namespace dialgym::host
