#include "dqn.hpp"

DIALGYM_EXPORT(dialgym::policy<dialgym::q_learning::Dqn>(dialgym::q_learning::Dqn::about()))
