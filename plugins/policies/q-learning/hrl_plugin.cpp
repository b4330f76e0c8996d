#include "hrl.hpp"

DIALGYM_EXPORT(dialgym::policy<dialgym::q_learning::Hrl>(dialgym::q_learning::Hrl::about()))
