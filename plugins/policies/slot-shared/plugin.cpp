#include <dialgym/parallel.hpp>
#include <dialgym/portable.hpp>

#include "slot_shared.hpp"

using dialgym::slot_shared::SlotShared;

DIALGYM_EXPORT(
    dialgym::portable(dialgym::add_parallel_extension<SlotShared>(dialgym::policy<SlotShared>(SlotShared::about()))))
