#pragma once

namespace dialgym::host {

// Prints the plugins, data and libraries found, and a fix for each problem. Returns false if there is a problem;
// optional data that is absent is not one. Without `loads_torch`, built-in libraries that link LibTorch are not loaded.
bool check_installation(bool loads_torch);

}  // namespace dialgym::host
