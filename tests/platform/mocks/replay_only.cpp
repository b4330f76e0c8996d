// A domain with the replay extension and without the live extension, as released domains are.
#include <dialgym/domain.hpp>

namespace {

using namespace dialgym;

struct ReplayOnlyTask {
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) { return {{"replay-only/3", "Three turns."}}; }
  ReplayOnlyTask(std::string_view /*id*/, const Settings& /*settings*/, const DataFolders& /*data*/) {}
  static TaskSpec spec() {
    return {.id = "replay-only/3", .max_turns = 3, .observation = {.width = 1}, .actions = {{"count", "count"}}};
  }
};

// It understands only ping(), and replies with the number of turns and the system act that it was last given.
struct ReplayOnlyEnv {
  explicit ReplayOnlyEnv(const ReplayOnlyTask& /*task*/) {}
  static void reset(std::uint64_t /*seed*/, View view) { view.observation[0] = view.mask[0] = 1; }
  static Outcome step(std::int32_t /*action*/, View view) {
    reset(0, view);
    return {.done = true};
  }

  void begin_replay(std::uint64_t /*seed*/) { turn_count = 0; }
  void hear(std::string_view system_act, std::span<const dg_hypothesis> nbest, View view) {
    for (const dg_hypothesis& hypothesis : nbest) {
      if (std::string_view(hypothesis.act) != "ping()") throw BadInput("unknown act '{}'", hypothesis.act);
    }
    previous_act = system_act;
    ++turn_count;
    reset(0, view);
  }
  std::string reply(std::int32_t /*action*/) const { return format_text("{}({})", turn_count, previous_act); }

  int turn_count = 0;
  std::string previous_act;
};

}  // namespace

DIALGYM_EXPORT(domain<ReplayOnlyTask, ReplayOnlyEnv>({"replay-only", "1", ""}))
