#include "lspi.hpp"

DIALGYM_EXPORT(dialgym::policy<dialgym::lspi::Lspi>(dialgym::lspi::Lspi::about()))
