#include "platform/runtime/loader/executor.hpp"

#include <stdexcept>
#include <vector>

#include <gmock/gmock.h>

#include <dialgym/parallel.hpp>

#include "platform/runtime/support/parallel.hpp"

namespace dialgym::host {
namespace {

TEST(Executor, HasAtMostOneThreadPerCore) {
  EXPECT_EQ(make_executor(1).thread_count, 1);
  EXPECT_EQ(make_executor(0).thread_count, get_core_count());
  EXPECT_EQ(make_executor(100'000).thread_count, get_core_count());
}

TEST(Executor, CallsTheBodyOnceForEachIndex) {
  for (const Executor& executor : {Executor(), Executor(make_executor(0))}) {
    std::vector<int> call_counts(100);
    executor.parallel_for(0, [&](std::size_t index) { ++call_counts[index]; });
    executor.parallel_for(call_counts.size(), [&](std::size_t index) { ++call_counts[index]; });
    EXPECT_THAT(call_counts, testing::Each(1));
  }
}

TEST(Executor, PropagatesAnErrorWithItsStatus) {
  const Executor executor({2, make_executor(0).parallel_for});
  const auto fail_at_index_7 = [&](const auto& exception) {
    executor.parallel_for(10, [&](std::size_t index) {
      if (index == 7) throw exception;
    });
  };
  EXPECT_THAT([&] { fail_at_index_7(BadInput("rate is {}", 2)); },
              testing::ThrowsMessage<BadInput>(testing::StrEq("rate is 2")));
  EXPECT_THAT([&] { fail_at_index_7(std::logic_error("no gradient")); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("no gradient")));
}

}  // namespace
}  // namespace dialgym::host
