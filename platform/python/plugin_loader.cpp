// The registry's script loader: it makes a dg_plugin of each class that loader.py finds.
#include <list>
#include <stdexcept>

#include <dialgym/plugin.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/loader/plugin_files.hpp"
#include "platform/runtime/support/checksum.hpp"
#include "plugin_tables.hpp"

namespace dialgym::host::python {
namespace {

About parse_about(nb::handle descriptor) {
  const auto get_text = [&](const char* name) { return encode_text(descriptor.attr(name)); };
  About about{.id = get_text("id"),
              .version = get_text("version"),
              .summary = get_text("summary"),
              .requirements = nb::cast<std::uint64_t>(descriptor.attr("requirements")),
              .default_encoder = get_text("default_encoder")};
  for (const nb::handle option : nb::getattr(descriptor, "options")) {
    about.options.push_back({encode_text(option[0]), encode_text(option[1]), nb::cast<dg_option_type>(option[2]),
                             encode_text(option[3]), nb::cast<double>(option[4]), nb::cast<double>(option[5]),
                             encode_text(option[6])});
  }
  return about;
}

struct LoadedClass {
  explicit LoadedClass(nb::handle source)
      : library({{nb::cast<bool>(source.attr("is_encoder")) ? DG_PLUGIN_ENCODER : DG_PLUGIN_POLICY, parse_about(source),
                  get_function_table(source), list_extensions(source)}}),
        descriptor(source.inc_ref()) {}

  const dg_plugin* get_plugin() const { return library.get()->plugins[0]; }

  detail::AbiLibrary library;
  nb::handle descriptor;  // Never released, as a library is never unloaded.
};

std::list<LoadedClass> loaded_classes;  // Guarded by the GIL.

const LoadedClass& load_class(nb::handle descriptor) {
  const auto found =
      std::ranges::find_if(loaded_classes, [&](const auto& loaded) { return loaded.descriptor.equal(descriptor); });
  return found != loaded_classes.end() ? *found : loaded_classes.emplace_back(descriptor);
}

nb::object load_descriptors(const ScriptName& name) {
  try {
    return nb::module_::import_("dialgym.plugins.loader")
        .attr("load_descriptors")(nb::bytes(name.file.c_str()), nb::bytes(name.class_name.c_str()));
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("dialgym.errors").attr("InputError"))) throw;
    throw BadInput("{}", encode_text(nb::str(error.value())));
  }
}

std::vector<Plugin> load_script(const ScriptName& name, const SearchPaths& search_paths) {
  const GilAcquire gil;
  std::vector<Plugin> plugins;
  for (const nb::handle descriptor : load_descriptors(name)) {
    const auto source = nb::cast<nb::bytes>(descriptor.attr("source"));
    plugins.emplace_back(
        load_class(descriptor).get_plugin(), name.file, search_paths,
        ScriptOrigin{encode_text(descriptor.attr("class_name")), compute_sha256({source.c_str(), source.size()})});
  }
  return plugins;
}

}  // namespace

nb::handle find_descriptor(const char* plugin_id) {
  for (const LoadedClass& loaded : loaded_classes) {
    if (loaded.get_plugin()->id == plugin_id) return loaded.descriptor;
  }
  throw std::logic_error("dg_setup's plugin_id does not point into a descriptor");
}

void install_script_loader() { set_script_loader(load_script); }

}  // namespace dialgym::host::python
