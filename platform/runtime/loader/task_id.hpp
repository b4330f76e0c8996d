#pragma once

#include <string_view>

namespace dialgym::host {

// DOMAIN of the id DOMAIN/SETTING.
constexpr std::string_view get_domain_name(std::string_view task_id) { return task_id.substr(0, task_id.find('/')); }

}  // namespace dialgym::host
