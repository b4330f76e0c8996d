// The JSON form of options. Separate from options.cpp, which needs no JSON library.
#include <nlohmann/json.hpp>

#include "options.hpp"

namespace dialgym::host {

Json options_to_json(const OptionList& options) {
  Json json = Json::object();
  for (const auto& [name, value] : options) json[name] = std::visit([](const auto& held) { return Json(held); }, value);
  return json;
}

OptionList options_from_json(const Json& json) {
  OptionList options;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    options.emplace_back(name, value.is_boolean()          ? OptionValue(value.get<bool>())
                               : value.is_number_integer() ? OptionValue(value.get<std::int64_t>())
                               : value.is_number()         ? OptionValue(value.get<double>())
                                                           : OptionValue(value.get<std::string>()));
  }
  return options;
}

Json OptionValues::to_json() const { return options_to_json(to_list()); }

}  // namespace dialgym::host
