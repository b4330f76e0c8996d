// The C function tables of every Python plugin. Each call takes the GIL, and goes to an object of adapters.py.
#pragma once

#include <stdexcept>
#include <vector>

#include <dialgym/abi/plugin.h>

#include "bindings.hpp"

namespace dialgym::host::python {

// Throws if the interpreter has shut down, as it may under a daemon thread.
struct GilAcquire : nb::gil_scoped_acquire {
  GilAcquire() {
    if (!is_valid()) throw std::runtime_error("the Python interpreter has shut down");
  }
};

// `descriptor` is a Descriptor of descriptors.py.
const void* get_function_table(nb::handle descriptor);
std::vector<dg_extension> list_extensions(nb::handle descriptor);

// The Descriptor of a loaded plugin. Two may have the same id, so `plugin_id` is compared by address.
nb::handle find_descriptor(const char* plugin_id);

}  // namespace dialgym::host::python
