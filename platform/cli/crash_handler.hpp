#pragma once

namespace dialgym::host::cli {

// From now on, a crash inside a plugin prints the plugin's name and exits with 1.
void install_crash_handler();

}  // namespace dialgym::host::cli
