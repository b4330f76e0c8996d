#include "page.hpp"

#include <array>
#include <stdexcept>

#include <boost/algorithm/string/replace.hpp>

#include <dialgym/format.hpp>

#include "escaping.hpp"
#include "platform/console/console.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::host {

Page::Page(std::string_view script) {
  const std::filesystem::path assets = get_executable_path().parent_path().parent_path() / "share/dialgym/pages";
  if (!exists(assets / "plotly.min.js")) {
    throw std::runtime_error(
        "this dialgym was built without plotly.min.js, which draws its charts; `pip install plotly` and run CMake "
        "again, or give CMake the file as -DDIALGYM_PLOTLY=PATH");
  }
  style_ = read_file(assets / "page.css", megabyte);
  for (const std::string_view name : std::array<std::string_view, 3>{"plotly.min.js", "page.js", script}) {
    scripts_ += format_text("<script>\n{}\n</script>\n", read_file(assets / name, 64 * megabyte));
  }
}

std::string Page::render(std::string_view title, std::string_view body, const Json& data) const {
  // With no '<', no name can end the script element. The content security policy blocks all loading.
  return format_text(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}
<script type="application/json" id="data">{}</script>
{}</body>
</html>
)",
                     escape_html(title), style_, body,
                     boost::replace_all_copy(reports::make_printable(dump_json(data)), "<", "\\u003c"), scripts_);
}

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char character : escape_control_characters(text, "\n")) {
    switch (character) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += character;
    }
  }
  return escaped;
}

}  // namespace dialgym::host
