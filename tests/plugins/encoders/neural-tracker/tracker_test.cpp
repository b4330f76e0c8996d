#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include <dialgym/abi/belief_roles.h>

#include "neural-tracker/batch_builder.hpp"
#include "neural-tracker/belief_writer.hpp"
#include "neural-tracker/network.hpp"

namespace dialgym::neural_tracker {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;
using Strings = std::vector<std::string>;

// An offer has room for two of its three constraint slots.
TaskSpec create_task() {
  TaskSpec task{.id = "small", .max_turns = 25};
  Strings requested;
  for (const std::string slot : {"food", "area", "price", "name"}) {
    Strings labels;
    for (const char* value : {"a", "b", "c", "d", "e", "f", "g", "none", "dontcare"}) {
      labels.push_back(slot + '=' + value);
    }
    Group& group = task.observation.add(slot, DG_GROUP_VALUES, labels);
    group.slot = static_cast<std::int32_t>(task.slots.size());
    group.none_entry = group.first + 7;
    group.dontcare_entry = group.first + 8;
    task.slots.push_back({slot, DG_NONE, slot != "name"});
    requested.push_back(slot + '?');
  }
  task.observation.add("discourse", DG_GROUP_SUBSET, {"ack", "thankyou"});
  task.observation.add("requested", DG_GROUP_PROBABILITIES, requested);
  static constexpr dg_belief_roles roles{sizeof roles, "name", "requested", 2, true};
  task.extensions.push_back({DG_EXTENSION_BELIEF_ROLES, &roles});
  return task;
}

struct TestAct {
  std::string type;
  Strings items{};  // "food=a", "food", or "=dontcare".
  float score = 1;
};

struct TestTurn {
  TestAct system;
  std::vector<TestAct> nbest;
  Strings clean{};  // The labels of the clean target's entries that are 1.
};

// One dialogue, as training turns and as a batch.
struct Tracker : testing::Test {
  void append_act(const TestAct& act, std::int32_t rank) {
    dg_heard_item item{.rank = rank, .slot = DG_NONE, .entry = DG_NONE, .score = act.score};
    std::ranges::copy(act.type, item.type);
    if (act.items.empty()) items.push_back(item);
    for (const std::string& text : act.items) {
      const auto slot = std::ranges::find(task.slots, text.substr(0, text.find('=')), &Slot::name) - task.slots.begin();
      item.slot = text.starts_with('=') ? std::int32_t{DG_NONE} : static_cast<std::int32_t>(slot);
      item.entry = task.observation.find(text);
      item.has_value = text.contains('=');
      items.push_back(item);
    }
  }

  void set_dialogue(const std::vector<TestTurn>& dialogue) {
    items.clear();
    clean_columns.clear();
    item_offsets = clean_offsets = {0};
    for (const auto& [system, nbest, clean] : dialogue) {
      append_act(system, DG_NONE);
      for (std::int32_t rank = 0; const TestAct& act : nbest) append_act(act, rank++);
      item_offsets.push_back(items.size());
      for (const std::string& label : clean) clean_columns.push_back(task.observation.find(label));
      clean_offsets.push_back(clean_columns.size());
    }
    ones.assign(clean_columns.size(), 1);
    zero_offsets.assign(dialogue.size() + 1, 0);
    dialogue_offsets = {0, dialogue.size()};
    const TrainingTurns turns{.count = dialogue.size(),
                              .dialogue_offsets = dialogue_offsets,
                              .observations = {{zero_offsets.data(), nullptr, nullptr}},
                              .clean_targets = {{clean_offsets.data(), clean_columns.data(), ones.data()}},
                              .heard = {item_offsets.data(), items.data()}};
    const DialogueLabels labels(schema, turns, 0);
    Random random;
    batch = BatchBuilder(schema, table, turns).build_batch({&labels, 1}, 0, random);
    counts.assign(task.observation.width, {});
    labels.add_counts(counts, 1);
  }

  void randomise_parameters() {
    Random random(101);
    for (float& weight : nn::as_writable_floats(parameters))
      weight += 0.2F * static_cast<float>(random.uniform() - 0.5);
  }

  // At the last turn.
  std::vector<float> compute_beliefs(const std::vector<TestTurn>& dialogue) {
    set_dialogue(dialogue);
    network.forward(parameters, batch);
    const auto first = std::ranges::find(batch.distributions, dialogue.size() - 1, &Distribution::turn);
    std::vector<float> beliefs(task.observation.width);
    std::vector<float> state(DialogueState::get_width(task.slots.size()));
    write_beliefs(schema, batch, {first, batch.distributions.end()}, {state, task.slots.size()}, beliefs, estimates);
    return beliefs;
  }

  std::string get_top_label(std::span<const float> beliefs, std::size_t slot) const {
    return task.observation.labels[std::ranges::max_element(schema.slots[slot].values.of(beliefs)) - beliefs.begin()];
  }

  // For each turn, the slot's target outcomes.
  Strings get_targets(std::size_t slot) const {
    Strings targets;
    for (const Distribution& distribution : batch.distributions) {
      if (distribution.kind != Distribution::Kind::values || distribution.index != slot) continue;
      std::string& text = targets.emplace_back();
      for (const Outcome& outcome : batch.get_outcomes(distribution)) {
        if (outcome.is_target) text += outcome.entry == DG_NONE ? "*" : task.observation.labels[outcome.entry];
      }
    }
    return targets;
  }

  TaskSpec task = create_task();
  TaskSchema schema{task, task.observation};
  LabelTable table{schema};
  Network network;
  Network::Blocks parameters = network.create_initial_parameters(101);
  TurnBatch batch;
  std::vector<SlotEstimate> estimates{3};
  std::vector<EntryCounts> counts;

  std::vector<dg_heard_item> items;
  std::vector<std::size_t> item_offsets, clean_offsets, zero_offsets, dialogue_offsets;
  std::vector<std::int32_t> clean_columns;
  std::vector<float> ones;
};

TEST_F(Tracker, GradientMatchesFiniteDifferences) {
  randomise_parameters();
  set_dialogue({{{"hello"}, {{"inform", {"food=a", "area=b"}, 0.6F}, {"inform", {"food=b"}, 0.3F}}, {"food=a"}},
                {{"confirm", {"food=a"}}, {{"affirm", {}, 0.7F}, {"ack", {}, 0.3F}}, {"food=a", "ack"}},
                {{"inform", {"name=a", "price=c"}}, {{"confirm", {"area=c"}}}, {"food=a", "area?"}}});
  Network::Blocks gradient(parameters.size(), nn::Block{});
  network.forward(parameters, batch);
  network.backward(parameters, batch, 1, gradient);

  // One direction for each block, that of its gradient, or any where that is zero. A step may cross a ReLU's kink.
  constexpr float step = 2e-3F;
  std::size_t mismatch_count = 0;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const nn::Block original = parameters[index];
    nn::Block direction = gradient[index];
    const float norm = std::sqrt(std::inner_product(direction.begin(), direction.end(), direction.begin(), 0.0F));
    for (float& component : direction) component = norm > 0 ? component / norm : 0.2F;
    const auto compute_shifted_loss = [&](float shift) {
      nn::add_scaled(direction, shift, parameters[index]);
      network.forward(parameters, batch);
      parameters[index] = original;
      return compute_loss(batch);
    };
    const double error = std::abs(((compute_shifted_loss(step) - compute_shifted_loss(-step)) / (2 * step)) - norm);
    mismatch_count += error > 1e-3 + (0.01 * norm) ? 1 : 0;
    EXPECT_LT(error, 0.01 + (0.2 * norm)) << "block " << index;
  }
  EXPECT_LT(mismatch_count, parameters.size() / 50);
}

TEST_F(Tracker, UntrainedFollowsTheFocusRule) {
  const std::vector<float> beliefs =
      compute_beliefs({{{"hello"}, {{"inform", {"food=a", "area=a"}}}},
                       {{"request", {"price"}}, {{"inform", {"=dontcare"}}}},
                       {{"reqmore"}, {{"inform", {"food=b"}, 0.6F}, {"inform", {"area=b"}, 0.3F}}}});
  EXPECT_EQ(get_top_label(beliefs, 0), "food=b");
  EXPECT_EQ(get_top_label(beliefs, 1), "area=a");
  EXPECT_EQ(get_top_label(beliefs, 2), "price=dontcare");
}

TEST_F(Tracker, BeliefsDependNeitherOnTheOrderOfHypothesesNorOnExcessScore) {
  randomise_parameters();
  const auto compute = [&](const std::vector<TestAct>& nbest) { return compute_beliefs({{{"hello"}, nbest}}); };
  const std::vector<float> expected = compute({{"inform", {"food=a"}, 0.75F}, {"inform", {"food=b"}, 0.25F}});
  EXPECT_THAT(compute({{"inform", {"food=b"}, 0.25F}, {"inform", {"food=a"}, 0.75F}}),
              Pointwise(FloatNear(1e-5F), expected));
  EXPECT_THAT(compute({{"inform", {"food=a"}, 6}, {"inform", {"food=b"}, 2}}), Pointwise(FloatNear(1e-5F), expected));
}

TEST_F(Tracker, MissingScoreEqualsANullHypothesis) {
  randomise_parameters();
  const std::vector<float> expected =
      compute_beliefs({{{"hello"}, {{"inform", {"food=a"}, 0.4F}, {"null", {}, 0.6F}}}});
  EXPECT_EQ(compute_beliefs({{{"hello"}, {{"inform", {"food=a"}, 0.4F}}}}), expected);
}

TEST_F(Tracker, WeightsAreSharedOverSlotsAndValues) {
  randomise_parameters();
  const std::vector<float> food = compute_beliefs({{{"hello"}, {{"inform", {"food=a"}, 0.7F}}}});
  const std::vector<float> price = compute_beliefs({{{"hello"}, {{"inform", {"price=e"}, 0.7F}}}});
  EXPECT_EQ(food[task.observation.find("food=a")], price[task.observation.find("price=e")]);
}

TEST_F(Tracker, LongAndEmptyListsGiveDistributionsAndKeepTheBestCandidate) {
  std::vector<TestTurn> dialogue{{{"hello"}, {{"inform", {"food=g"}}}}, {{"reqmore"}, {}}};
  for (int turn = 0; turn < 3; ++turn) {
    std::vector<TestAct>& nbest = dialogue.emplace_back(TestAct{"reqmore"}).nbest;
    for (int rank = 0; rank < 100; ++rank) {
      nbest.push_back({"inform", {std::string("food=") + static_cast<char>('a' + ((rank + turn) % 6))}, 0.001F});
    }
  }
  const std::vector<float> beliefs = compute_beliefs(dialogue);
  const auto food = schema.slots[0].values.of(std::span(beliefs));
  EXPECT_NEAR(std::reduce(food.begin(), food.end()), 1, 1e-5);
  EXPECT_EQ(get_top_label(beliefs, 0), "food=g");
}

TEST_F(Tracker, LabelsHoldConstraintsThatAreStatedLaterOrOnlyConfirmed) {
  set_dialogue({{{"hello"}, {{"hello"}}},
                {{"reqmore"}, {{"confirm", {"area=b"}}}, {"area?"}},
                {{"reqmore"}, {{"inform", {"food=a", "price=a"}}}, {"food=a"}},
                {{"reqmore"}, {{"confirm", {"price=b"}}}, {"food=c"}}});
  EXPECT_THAT(get_targets(0), ElementsAre("*", "*", "food=a", "*"));
  EXPECT_THAT(get_targets(1), ElementsAre("*", "area=b*", "area=b*", "area=b*"));
  EXPECT_THAT(get_targets(2), testing::Each("price=none"));
  EXPECT_EQ(counts[task.observation.find("food=a")].positive, 1);
  EXPECT_EQ(counts[task.observation.find("food=a")].negative, 0);
  EXPECT_EQ(counts[task.observation.find("price=a")].negative, 1);
}

TEST_F(Tracker, AnOfferOfAnotherEntitySupersedesTheNamedOne) {
  set_dialogue({{{"inform", {"name=a"}}, {{"request", {"name=a", "food"}}}, {"name=a"}},
                {{"inform", {"name=b"}}, {{"ack"}}, {"name=a"}},
                {{"inform", {"name=b"}}, {{"negate", {"name=a"}}}, {"name=a"}}});
  EXPECT_THAT(get_targets(3), ElementsAre("name=a", "name=none", "name=a"));
}

TEST_F(Tracker, DontcareIsAssumedForTheRiskiestSlotThatAnOfferHasRoomFor) {
  std::vector<float> beliefs = compute_beliefs(
      {{{"hello"}, {{"inform", {"food=a", "area=dontcare"}}}}, {{"reqmore"}, {{"inform", {"price=b"}, 0.3F}}}});
  assume_dontcare(schema, beliefs, estimates);
  EXPECT_EQ(get_top_label(beliefs, 0), "food=a");
  EXPECT_EQ(get_top_label(beliefs, 1), "area=none");
  EXPECT_EQ(get_top_label(beliefs, 2), "price=dontcare");
}

TEST_F(Tracker, CountsSurviveAnotherTaskAndCategoriesKeepTheirColumns) {
  const auto copy_table = [](const LabelTable& source, LabelTable& destination) {
    std::string bytes;
    Writer writer(sink_into(bytes));
    source.save(writer);
    Reader reader(std::as_bytes(std::span(bytes)));
    destination.load(reader);
  };
  TaskSpec other_task{.id = "other"};
  other_task.observation.add("discourse", DG_GROUP_SUBSET, {"thankyou", "hello", "ack"});
  const TaskSchema other_schema(other_task, other_task.observation);
  LabelTable other_table(other_schema);
  table.get_counts()[1] = {3, 4};
  copy_table(table, other_table);
  EXPECT_THAT(other_table.get_category_columns()[0], ElementsAre(1, 3, 0, 2));
  LabelTable restored_table(schema);
  copy_table(other_table, restored_table);
  EXPECT_EQ(restored_table.get_counts()[1].negative, 4);
}

}  // namespace
}  // namespace dialgym::neural_tracker
