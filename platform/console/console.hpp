// All output to stdout and stderr. Control characters other than newline and tab are escaped, so that a name or a
// path cannot send commands to the terminal.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <dialgym/format.hpp>

namespace dialgym::host {

// Replaces each C0 or C1 control character and DEL by \uXXXX, which keeps JSON text equivalent, and each byte that is
// not UTF-8 by \xXX. The characters of `preserved` stay.
std::string escape_control_characters(std::string_view text, std::string_view preserved = {});

// Throws std::system_error if the write fails.
void write_stdout(std::string_view text);
// Ignores a failed write, so that a log on a full disk stops no work.
void write_stderr(std::string_view text);

template <class... Arguments>
void print_text(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  write_stdout(format_text(pattern, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void print_line(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  write_stdout(format_text(pattern, std::forward<Arguments>(arguments)...) + '\n');
}

// One line on stderr: a newline in it is escaped too.
template <class... Arguments>
void log_message(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  write_stderr(escape_control_characters(format_text(pattern, std::forward<Arguments>(arguments)...)) + '\n');
}

}  // namespace dialgym::host
