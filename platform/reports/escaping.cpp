#include "escaping.hpp"

#include <cmath>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>

#include <dialgym/format.hpp>
#include <dialgym/numbers.hpp>

#include "page.hpp"
#include "platform/console/console.hpp"

namespace dialgym::host::reports {
namespace {

// Calls visit(code_point, bytes) for each character of valid UTF-8.
void for_each_character(std::string_view text, const auto& visit) {
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const auto code_point = boost::locale::utf::utf_traits<char>::decode_valid(next);
    visit(code_point, std::string_view(start, next));
  }
}

std::string escape_characters(std::string_view text, std::string_view special_characters,
                              std::string (*escape)(char character)) {
  std::string escaped;
  for (const char character : make_printable(text)) {
    if (special_characters.contains(character)) {
      escaped += escape(character);
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string escape_latex_symbol(char symbol) {
  static const std::map<char, std::string> commands{{'\\', "backslash"}, {'^', "asciicircum"}, {'~', "asciitilde"},
                                                    {'<', "less"},       {'>', "greater"},     {'|', "bar"},
                                                    {'`', "asciigrave"}};
  if (commands.contains(symbol)) return format_text("\\text{}{{}}", commands.at(symbol));
  return symbol == '[' || symbol == ']' ? std::string{'{', symbol, '}'} : std::string{'\\', symbol};
}

}  // namespace

std::string make_printable(std::string_view text) {
  std::string printable;
  for_each_character(escape_control_characters(text), [&](std::uint32_t code_point, std::string_view bytes) {
    if ((code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069)) {
      printable += format_text("\\u{:04x}", code_point);
    } else {
      printable += bytes;
    }
  });
  return printable;
}

std::string escape_html_line(std::string_view text) { return escape_html(make_printable(text)); }

std::string escape_markdown(std::string_view text) {
  std::string escaped = escape_characters(text, "\\`*_[]<>|&~$#@:", [](char symbol) {
    return std::string_view("<>&").contains(symbol) ? escape_html({&symbol, 1}) : std::string{'\\', symbol};
  });
  // A colon before a space starts no link or emoji, and `report` also prints this text on the terminal.
  boost::replace_all(escaped, "\\: ", ": ");
  return escaped;
}

std::string escape_csv(std::string_view text) {
  const std::string escaped = escape_characters(text, "\"", [](char quote) { return std::string(2, quote); });
  // A spreadsheet evaluates text that starts with one of these as a formula.
  const std::size_t first = escaped.find_first_not_of(' ');
  const bool is_formula = first != std::string::npos && std::string_view("=+-@").contains(escaped[first]);
  return format_text("\"{}{}\"", is_formula ? "'" : "", escaped);
}

std::string escape_csv_value(std::string_view text) {
  return std::isfinite(parse_number<double>(text).value_or(NAN)) ? std::string(text) : escape_csv(text);
}

std::string escape_latex(std::string_view text) {
  std::string escaped;
  for_each_character(escape_characters(text, "\\{}$&#%_^~<>|[]`", escape_latex_symbol),
                     [&](std::uint32_t /*code_point*/, std::string_view bytes) {
                       if (bytes == "-" && escaped.ends_with('-')) escaped += "{}";  // Prevents the dash ligature.
                       escaped += bytes.size() == 1 ? std::string(bytes) : format_text("\\dialgymchar{{{}}}", bytes);
                     });
  return escaped;
}

}  // namespace dialgym::host::reports
