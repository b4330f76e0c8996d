// A program of its own, since it replaces operator new.
#include <cstdlib>
#include <new>

#include <gtest/gtest.h>

#include "test_environment.hpp"

namespace {
std::size_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  void* const memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace dialgym::slot_filling {
namespace {

// Only an act or a belief that exceeds its inline capacity allocates.
TEST(Dialogues, RarelyAllocate) {
  constexpr std::size_t dialogue_count = 1000;
  for (const TaskEntry& entry : list_tasks(get_data_directories())) {
    if (!entry.available || !(entry.id.ends_with("env4") || entry.id.ends_with("ser30"))) continue;
    const Task task(find_task(entry.id, get_data_directories()), entry.id.ends_with("ser30"));
    TestEnvironment environment(task);
    Random random(1);
    const std::size_t before = allocations;
    ASSERT_GT(before, 0);
    for (std::uint64_t seed = 0; seed < dialogue_count; ++seed) {
      for (environment.reset(seed); !environment.step(environment.sample_mixed_action(random)).done;) {
        environment.dialogue.heard();
      }
    }
    const bool has_many_slots = task.domain.constraint_slots.size() > max_inform_slots;
    EXPECT_LT(allocations - before, has_many_slots ? 2 * dialogue_count : dialogue_count / 4) << entry.id;
  }
}

}  // namespace
}  // namespace dialgym::slot_filling
