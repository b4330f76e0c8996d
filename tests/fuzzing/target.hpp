// What each *_fuzzer.cpp defines. mutation_test.cpp tries it briefly in every test run, and fuzz.sh at length.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace dialgym::fuzzing {

std::string name();
// Inputs that it accepts.
std::vector<std::string> examples();
// Whether the input is accepted or properly rejected. Any exception is a bug.
bool accepts(std::string_view input);

inline void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

}  // namespace dialgym::fuzzing
