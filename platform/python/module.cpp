// The module dialgym._native.
#include <nanobind/nanobind.h>

#include <boost/dll/runtime_symbol_info.hpp>

#include "bindings.hpp"
#include "platform/console/installation.hpp"
#include "platform/runtime/loader/torch_loader.hpp"

namespace {

// The package that `import torch` gives, or would give.
std::string locate_torch() {
  const nanobind::gil_scoped_acquire gil;
  const nanobind::bytes path(nanobind::module_::import_("dialgym.torch_package").attr("find_torch")());
  return {path.c_str(), path.size()};
}

}  // namespace

NB_MODULE(_native, module) {
  using namespace dialgym::host;
  const std::filesystem::path package = boost::dll::this_line_location().parent_path();
  set_executable_path(std::filesystem::weakly_canonical(package / "bin/dialgym"));
  set_torch_locator(locate_torch);
  module.doc() = "The dialgym runtime.";
  nanobind::set_leak_warnings(false);  // Objects in the frames of daemon threads are never destroyed.
  python::bind_errors();
  python::bind_command(module);
  python::bind_dataset(module);
  python::bind_environments(module);
  python::bind_experiment(module);
  python::bind_live_dialogues(module);
  python::install_script_loader();
}
