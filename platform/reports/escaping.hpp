// Names and paths are untrusted. These functions keep one as inert text, on one line, in each output format.
#pragma once

#include <string>
#include <string_view>

namespace dialgym::host::reports {

// Writes control characters, Unicode line separators and bidirectional overrides as \uXXXX, and bytes that are not
// UTF-8 as \xXX. The other functions include this step.
std::string make_printable(std::string_view text);

std::string escape_html_line(std::string_view text);
std::string escape_markdown(std::string_view text);
// A whole cell, in quotes.
std::string escape_csv(std::string_view text);
// As escape_csv, but a number stays a number, even a negative one.
std::string escape_csv_value(std::string_view text);
// The result may use `latex_character_macro`.
std::string escape_latex(std::string_view text);

// pdfLaTeX stops at a character that it has no font for; this macro prints a question mark instead.
inline constexpr std::string_view latex_character_macro =
    R"(\DeclareRobustCommand{\dialgymchar}[1]{\ifdefined\Umathcode#1\else)"
    R"(\ifcsname u8:\detokenize{#1}\endcsname#1\else?\fi\fi})";

}  // namespace dialgym::host::reports
