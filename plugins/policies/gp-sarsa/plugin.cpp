#include "gp_sarsa.hpp"

DIALGYM_EXPORT(dialgym::policy<dialgym::gp::GpSarsa>(dialgym::gp::GpSarsa::about()))
