#pragma once

#include <memory>
#include <string>

namespace dialgym::host::server {

struct Reply {
  std::string bytes;
  // Set for the first reply to a reset or a step, and expires with the session's next step or its end. Until then the
  // reply counts as the session's own memory, so other clients' unread replies cannot cause its eviction.
  std::weak_ptr<const void> session_lease{};
};

}  // namespace dialgym::host::server
