// The `dialgym` command, for `python -m dialgym`.
#include <string>
#include <vector>

#include "bindings.hpp"
#include "platform/cli/cli.hpp"

namespace dialgym::host::python {

void bind_command(nb::module_& module) {
  module.def("run_cli", [](const nb::list& arguments) {
    std::vector<const char*> argv{"dialgym"};
    for (const nb::handle argument : arguments) argv.push_back(nb::cast<nb::bytes>(argument).c_str());
    const nb::gil_scoped_release unlocked;
    return cli::run_cli(static_cast<int>(argv.size()), argv.data());
  });
}

}  // namespace dialgym::host::python
