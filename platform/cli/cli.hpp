#pragma once

namespace dialgym::host::cli {

// Runs the `dialgym` command, and returns its exit status. It installs signal handlers, so call it once in a process.
int run_cli(int argc, const char* const* argv);

}  // namespace dialgym::host::cli
