// The plugin's contract with the host.
#include <thread>

#include <gmock/gmock.h>

#include "sample.hpp"

namespace dialgym::autoencoders {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string save_state(const Autoencoder& encoder) {
  std::string bytes;
  Writer writer(sink_into(bytes));
  encoder.save(writer);
  return bytes;
}

void load(Autoencoder& encoder, std::string_view bytes) {
  Reader reader(std::as_bytes(std::span(bytes)));
  encoder.load(reader);
}

std::vector<std::string> train_and_list_metrics(Autoencoder& encoder, const TrainingTurns& turns) {
  std::vector<std::string> names;
  encoder.train(turns, Metrics({&names, [](void* context, const char* name, double) {
                                  static_cast<decltype(names)*>(context)->emplace_back(name);
                                }}));
  return names;
}

auto throws_bad_input(const auto&... parts) { return ThrowsMessage<BadInput>(AllOf(HasSubstr(parts)...)); }

class Contract : public testing::Test {
 protected:
  TurnDataset dataset{"demo/ser30", 700, 1};
  Options short_schedule{{"steps", "3"}, {"interval", "100"}, {"interval_growth", "2"}, {"updates", "3"}};
};

class EveryVariant : public Contract, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(, EveryVariant, testing::Values("ae", "dae", "vae", "vdae", "aae", "waae", "daae"),
                         [](const auto& info) { return info.param; });

TEST_P(EveryVariant, ResumesToTheSameBits) {
  for (const char* preset : {"", "thesis"}) {
    if (*preset != '\0') short_schedule["preset"] = preset;
    const auto uninterrupted = dataset.create(GetParam(), short_schedule);
    uninterrupted->train(dataset.turns(0, 130), Metrics());
    const auto resumed = dataset.create(GetParam(), short_schedule, 2);
    load(*resumed, save_state(*uninterrupted));
    EXPECT_EQ(encode(*resumed, dataset.observations[0]), encode(*uninterrupted, dataset.observations[0]));
    EXPECT_EQ(resumed->turns_until_update(), 170);

    const std::string before = save_state(*uninterrupted);
    for (const auto& encoder : {uninterrupted.get(), resumed.get()}) encoder->train(dataset.turns(130, 300), Metrics());
    EXPECT_TRUE(save_state(*resumed) == save_state(*uninterrupted)) << preset;
    EXPECT_FALSE(save_state(*uninterrupted) == before) << preset;
  }
}

// With more than one thread, training uses only LibTorch's operators, as it does with device=cuda.
TEST_P(EveryVariant, TrainsAlikeOnLibTorchOperators) {
  const auto train_and_encode = [&](const char* threads) {
    const auto encoder = dataset.create(GetParam(), {{"steps", "3"}, {"dropout", "0.2"}, {"threads", threads}});
    encoder->train(dataset.turns(), Metrics());
    return encode(*encoder, dataset.observations[0]);
  };
  const Row expected = train_and_encode("2");
  const Row untrained = encode(*dataset.create(GetParam()), dataset.observations[0]);
  EXPECT_LT(compute_squared_distance(train_and_encode("1"), expected),
            1e-3 * compute_squared_distance(untrained, expected));
}

TEST_F(Contract, GivesARowTheSameBitsInAnyBatchAndThread) {
  const auto encoder = dataset.create("aae", {{"layers", "37-21"}, {"latent", "13"}});
  Row expected;
  for (const Row& row : dataset.observations) expected.append_range(encode(*encoder, row));
  const auto all = dataset.observations | std::views::join | std::ranges::to<Row>();
  const auto compare = [&] { EXPECT_EQ(encode(*encoder, all, dataset.observations.size()), expected); };
  const std::jthread other(compare);
  compare();
}

TEST_F(Contract, UpdateIntervalsGrowThenEndAndALateCallGivesTheSameState) {
  const auto on_time = dataset.create("aae", short_schedule);
  std::vector<std::size_t> intervals;
  for (std::size_t count = 0; on_time->turns_until_update() != 0; count += intervals.back()) {
    intervals.push_back(on_time->turns_until_update());
    on_time->train(dataset.turns(count, count + intervals.back()), Metrics());
  }
  EXPECT_THAT(intervals, ElementsAre(100, 200, 400));

  const auto late = dataset.create("aae", short_schedule);
  late->train(dataset.turns(), Metrics());
  EXPECT_TRUE(save_state(*late) == save_state(*on_time));
}

TEST_F(Contract, SeedsDiffer) {
  EXPECT_NE(encode(*dataset.create("ae", {}, 1), dataset.observations[0]),
            encode(*dataset.create("ae", {}, 2), dataset.observations[0]));
}

TEST_F(Contract, ReportsTheLossesThatItHas) {
  const auto names = [&](const char* id) {
    return train_and_list_metrics(*dataset.create(id, short_schedule), dataset.turns(0, 1));
  };
  EXPECT_THAT(names("dae"), ElementsAre("reconstruction"));
  EXPECT_THAT(names("vae"), ElementsAre("reconstruction", "kl"));
  EXPECT_THAT(names("aae"), ElementsAre("reconstruction", "generator", "discriminator"));
  EXPECT_THAT(names("waae"), ElementsAre("reconstruction", "generator", "critic"));
}

TEST_F(Contract, StopsWhenTrainingDiverges) {
  for (const char* id : {"ae", "vae", "aae"}) {
    const auto encoder = dataset.create(id, {{"learning_rate", "100"}, {"steps", "20"}});
    EXPECT_THAT([&] { encoder->train(dataset.turns(), Metrics()); },
                throws_bad_input("diverged", "encoder.learning_rate"))
        << id;
  }
}

TEST_F(Contract, RejectsDenoisingWithoutCleanTargets) {
  TrainingTurns turns = dataset.turns();
  turns.clean_targets = {};
  EXPECT_THAT([&] { dataset.create("daae")->train(turns, Metrics()); }, throws_bad_input("daae", "clean targets"));
}

TEST_F(Contract, RejectsMalformedLayers) {
  for (const char* layers :
       {"", "0", "-5", "200-", "200--100", "200,100", "1e3", "5000", "99999999999999999999999", "1-1-1-1-1-1-1-1-1"}) {
    EXPECT_THAT([&] { dataset.create("ae", {{"layers", layers}}); }, throws_bad_input("encoder.layers", "200-100"))
        << layers;
  }
}

TEST_F(Contract, RejectsCudaWithoutADevice) {
  if (std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "this machine has an NVIDIA driver";
  EXPECT_THAT([&] { dataset.create("aae", {{"device", "cuda"}}); }, throws_bad_input("device=cuda", "device=cpu"));
}

TEST_F(Contract, RejectsAnIncompatibleState) {
  std::string bytes = save_state(*dataset.create("aae"));
  EXPECT_THAT([&] { load(*dataset.create("waae"), bytes); }, throws_bad_input("\"aae", "\"waae"));
  EXPECT_THAT([&] { load(*dataset.create("aae", {{"latent", "7"}}), bytes); },
              throws_bad_input("latent=80", "latent=7"));
  for (const std::size_t length : {0UZ, 10UZ, bytes.size() / 2, bytes.size() - 1}) {
    EXPECT_THAT([&] { load(*dataset.create("aae"), bytes.substr(0, length)); }, throws_bad_input("saved", "cut off"));
  }
  bytes[0] = 9;
  EXPECT_THAT([&] { load(*dataset.create("aae"), bytes); }, throws_bad_input("format 9", "format 1"));
}

}  // namespace
}  // namespace dialgym::autoencoders
