#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <gmock/gmock.h>

#include <dialgym/policy.hpp>

#include "platform/console/installation.hpp"
#include "platform/runtime/loader/registry.hpp"
#include "platform/runtime/training/batch_encoder.hpp"

namespace dialgym::host {
namespace {

struct SortedEncoderFixture {
  explicit SortedEncoderFixture(const std::string& id) : task(registry.find_domain(id), id) {}

  Registry registry = open_registry();
  Task task;
  Plugin plugin = registry.find(DG_PLUGIN_ENCODER, "sorted");
  Encoder encoder{plugin, OptionValues(plugin, {}), task, 0};
};

// PyDial's GP state, from the observation's labels alone.
std::vector<float> compute_gp_state(const Layout& layout, std::span<const float> observation, bool offered) {
  std::vector<float> state;
  for (const Group& group : layout.groups) {
    std::vector<float> part(std::from_range, group.of(observation));
    const std::string& first_label = layout.labels[static_cast<std::size_t>(group.first)];
    if (const std::int32_t none = layout.find(group.name + "=**NONE**"); none != DG_NONE) {
      std::swap(part[0], part[static_cast<std::size_t>(none - group.first)]);
      std::sort(part.begin() + 1, part.end(), std::greater{});
    } else if (first_label.starts_with("discourseAct")) {
      part.push_back(1 - std::accumulate(part.begin(), part.end(), 0.0F));
    } else if (!first_label.starts_with("method")) {
      if (first_label == "lastActionInformNone") part[0] = offered ? 1 : 0;
      for (const float probability : std::exchange(part, {})) part.insert(part.end(), {probability, 1 - probability});
    }
    state.append_range(part);
  }
  return state;
}

TEST(Sorted, IsPydialsGpStateThroughoutRandomDialogues) {
  const SortedEncoderFixture fixture("demo/env4");
  const Layout& layout = fixture.task.spec().observation;
  Environment environment(fixture.task);
  BatchEncoder encoding(fixture.encoder, 1);
  Random random(1);
  int offers_withdrawn = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    bool offered = false;
    encoding.begin(0);
    for (environment.reset(seed); environment.running(); environment.step(random_action(environment.mask(), random))) {
      const auto flag = [&](const char* label) {
        return environment.observation()[static_cast<std::size_t>(layout.find(label))] == 1;
      };
      offers_withdrawn += offered && flag("lastActionInformNone") ? 1 : 0;
      offered = (offered || flag("offerHappened")) && !flag("lastActionInformNone");
      encoding.add(0, environment);
      ASSERT_THAT(
          row(encoding.run(), 0),
          testing::Pointwise(testing::FloatNear(1e-6F), compute_gp_state(layout, environment.observation(), offered)));
    }
  }
  EXPECT_GT(offers_withdrawn, 0);
}

TEST(Sorted, HasPydialsWidths) {
  const char* data = std::getenv("DIALGYM_DATA");
  if (data == nullptr || *data == '\0') GTEST_SKIP() << "DIALGYM_DATA is not set";
  EXPECT_EQ(SortedEncoderFixture("cr/env1").encoder.features().width, 305);
  EXPECT_EQ(SortedEncoderFixture("sfr/env1").encoder.features().width, 675);
  EXPECT_EQ(SortedEncoderFixture("lap11/env1").encoder.features().width, 306);
}

}  // namespace
}  // namespace dialgym::host
