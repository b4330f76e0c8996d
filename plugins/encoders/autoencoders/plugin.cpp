#include "autoencoder.hpp"

namespace {

dialgym::Plugin create_plugin(std::string_view id) {
  return dialgym::encoder<dialgym::autoencoders::Autoencoder>(dialgym::autoencoders::describe_variant(id));
}

}  // namespace

DIALGYM_EXPORT(create_plugin("ae"), create_plugin("dae"), create_plugin("vae"), create_plugin("vdae"),
               create_plugin("aae"), create_plugin("waae"), create_plugin("daae"))
