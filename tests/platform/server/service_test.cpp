#include "platform/server/service.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "fuzzing/target.hpp"

namespace dialgym::host::server {
namespace {

// Compares with environments that are stepped directly.
TEST(Service, MatchesInProcessEnvironments) {
  constexpr std::uint64_t seed = 41;
  const Task task(open_registry().find_domain("demo/env3"), "demo/env3", {{"task.on_masked", "waste"}});
  Service service({});
  const auto call = [&](const Json& request) { return Json::parse(service.answer_request(request.dump()).bytes); };

  for (const std::size_t env_count : {1UZ, 9UZ}) {
    const Json session = call(
        {{"op", "open"}, {"task", "demo/env3"}, {"envs", env_count}, {"options", {{"on_masked", "waste"}}}})["session"];
    std::vector<Environment> local;
    std::vector<std::uint64_t> episode_counts(env_count);
    while (local.size() < env_count) local.emplace_back(task);
    Random random(env_count);
    for (int sequence = 1; sequence <= 120; ++sequence) {
      Json request{{"op", "step"}, {"session", session}, {"seq", sequence}};
      if (sequence == 1) request["seed"] = seed;
      std::vector<float> rewards(env_count);
      for (std::size_t env_index = 0; env_index < env_count; ++env_index) {
        if (!local[env_index].running() || random.chance(0.02)) {
          request["actions"].push_back("reset");
          local[env_index].reset(
              get_dialogue_seed(get_env_seed(seed, env_index), Split::training, episode_counts[env_index]++));
        } else if (random.chance(0.1)) {
          request["actions"].push_back(nullptr);
        } else {
          const auto action = static_cast<std::int32_t>(random.below(task.spec().actions.size()));
          request["actions"].push_back(action);
          rewards[env_index] = local[env_index].step(action).reward;
        }
      }
      const Json reply = call(request);
      ASSERT_EQ(reply.at("rewards").get<std::vector<float>>(), rewards);
      for (std::size_t env_index = 0; env_index < env_count; ++env_index) {
        const Environment& expected = local[env_index];
        ASSERT_TRUE(
            std::ranges::equal(reply["observations"][env_index].get<std::vector<float>>(), expected.observation()));
        ASSERT_TRUE(std::ranges::equal(reply["masks"][env_index].get<std::vector<std::uint8_t>>(), expected.mask()));
        ASSERT_EQ(reply["running"][env_index].get<bool>(), expected.running());
      }
    }
  }
}

TEST(Service, DefersALargeBatchToAWorkerWhenThereAreOtherSessions) {
  Service service({});
  const std::string session =
      Json::parse(service.answer_request(R"({"op":"open","task":"demo/env3","envs":4096,"format":"sparse"})").bytes)
          .at("session");
  const auto reset = [&](int seq) { return format_text(R"({{"op":"reset","session":"{}","seq":{}}})", session, seq); };
  EXPECT_TRUE(service.try_answer_inline(reset(1)).value_or(Reply()).bytes.starts_with(R"({"seq":1})"));
  service.answer_request(R"({"op":"open","task":"demo/env3"})");
  EXPECT_EQ(service.try_answer_inline(reset(2)).error_or("answered"), session);
}

TEST(Request, RejectsEveryTruncatedExample) {
  for (const std::string& request : fuzzing::examples()) {
    for (std::size_t size = 0; size < request.size(); ++size) {
      EXPECT_THROW(parse_request(request.substr(0, size)), RequestError) << request.substr(0, size);
    }
  }
}

}  // namespace
}  // namespace dialgym::host::server
