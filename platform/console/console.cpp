#include "console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <boost/locale/utf.hpp>

namespace dialgym::host {
namespace {

bool write_escaped(std::FILE* stream, std::string_view text) {
  const std::string escaped = escape_control_characters(text, "\n\t");
  return std::fwrite(escaped.data(), 1, escaped.size(), stream) == escaped.size();
}

}  // namespace

std::string escape_control_characters(std::string_view text, std::string_view preserved) {
  namespace utf = boost::locale::utf;
  std::string escaped;
  escaped.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    next = std::find_if(next, text.end(), [](char byte) { return byte < ' ' || byte > '~'; });
    if (next != start) {
      escaped.append(start, next);  // Printable ASCII.
      continue;
    }
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    if (code == utf::illegal || code == utf::incomplete) {
      escaped += format_text("\\x{:02x}", static_cast<unsigned char>(*start));
      next = start + 1;
    } else if ((code < 0x20 || (code >= 0x7f && code < 0xa0)) && !preserved.contains(*start)) {
      escaped += format_text("\\u{:04x}", code);
    } else {
      escaped.append(start, next);
    }
  }
  return escaped;
}

void write_stdout(std::string_view text) {
  if (!write_escaped(stdout, text)) throw std::system_error(errno, std::generic_category(), "cannot write to stdout");
}

void write_stderr(std::string_view text) { write_escaped(stderr, text); }

}  // namespace dialgym::host
