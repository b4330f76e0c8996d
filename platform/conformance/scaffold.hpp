#pragma once

#include <string>

namespace dialgym::host {

// Writes the project template of an "encoder", a "policy" or a "domain" into ./NAME, and returns the commands that
// build and run it. Throws BadInput if ./NAME exists, if `name` is not an identifier or is built in, or for a
// domain in Python.
std::string create_project(const std::string& kind, const std::string& name, bool is_python);

}  // namespace dialgym::host
