#include "ppo.hpp"

DIALGYM_EXPORT(dialgym::policy<dialgym::ppo::Ppo>(dialgym::ppo::Ppo::about()))
