#include <dialgym/temperature.hpp>

#include "cas_gan.hpp"

namespace {

using dialgym::cas_gan::CasGan;

dialgym::Plugin create_plugin(std::string_view id) {
  return dialgym::add_temperature_extension<CasGan>(
      dialgym::generating<CasGan>(dialgym::policy<CasGan>(dialgym::cas_gan::describe_policy(id))));
}

}  // namespace

DIALGYM_EXPORT(create_plugin("cas-gan"), create_plugin("reinforce"))
