#include "episode_scheduler.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace dialgym::host::sessions {

std::uint64_t generate_secret_number() {
  std::uint64_t number = 0;
  if (getentropy(&number, sizeof number) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
  return number;
}

StreamScheduler::StreamScheduler(Split split, std::size_t env_count) : EpisodeScheduler(split) {
  const std::uint64_t batch_seed = generate_secret_number();
  for (std::size_t index = 0; index < env_count; ++index) streams_.push_back({get_env_seed(batch_seed, index)});
}

}  // namespace dialgym::host::sessions
