// A domain with a text mode, on the SDK alone. Each task but parrot/good breaks the contract of abi/text.h in one way.
#include <dialgym/text.hpp>

namespace {

using namespace dialgym;

struct ParrotTask {
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) {
    return {{"parrot/good", ""}, {"parrot/lossy", ""}, {"parrot/unseeded", ""}, {"parrot/throwing", ""}};
  }
  ParrotTask(std::string_view task_id, const Settings& /*settings*/, const DataFolders& /*data*/) : id(task_id) {}
  TaskSpec spec() const {
    return {.id = id, .max_turns = 4, .observation = {.width = 1}, .actions = {{"a", "word"}, {"b", "word"}}};
  }
  static void query_database(std::span<const dg_field> constraints, dg_row_sink /*rows*/) {
    if (!constraints.empty()) throw BadInput("the database has no columns");
  }

  std::string id;
};

// The acts are "a" and "b", and the user repeats the last. Only "b" earns a reward.
struct ParrotEnv {
  explicit ParrotEnv(const ParrotTask& /*task*/) {}
  void reset(std::uint64_t /*seed*/, View view) {
    turn = word = 0;
    write_view(view);
  }
  Outcome step(std::int32_t action, View view) {
    if (action != DG_ACTION_WASTE) word = action;
    write_view(view);
    return {.reward = action == 1 ? 1.0F : 0.0F, .done = ++turn == 4};
  }
  static void validate_act(std::string_view act) {
    if (act != "a" && act != "b") throw BadInput("expected a or b");
  }
  Outcome step_act(std::string_view act, View view, std::int32_t& nearest_action) {
    validate_act(act);
    nearest_action = act == "b" ? 1 : 0;
    return step(nearest_action, view);
  }
  dg_turn_acts read_turn_acts() const {
    static constexpr dg_act_item item{"word", nullptr, nullptr, false};
    static constexpr dg_act acts[]{{"a", 1, 1, &item}, {"b", 1, 1, &item}};
    return {acts[word], 1, &acts[word]};
  }
  void write_view(View view) const {
    view.observation[0] = static_cast<float>(word);
    std::ranges::fill(view.mask, 1);
  }

  std::int32_t turn = 0, word = 0;
};

struct ParrotText {
  explicit ParrotText(const ParrotTask& task) : id(task.id) {}
  static TextSpec spec() {
    return {"1", "Say b.", {{"say", "Say a word.", DG_TOOL_ACT, {{"word", DG_PARAMETER_STRING, true}}}}};
  }
  std::string render_turn(const dg_turn_acts& turn, std::uint64_t /*seed*/, bool /*is_held_out*/) const {
    static int call_count = 0;
    return turn.nbest->text + (id == "parrot/unseeded" ? std::to_string(++call_count) : "!");
  }
  std::string call_tool(const ToolCallView& call) const {
    if (id == "parrot/throwing" && call.get_value("word").size() > 1) throw std::length_error("word is too long");
    return std::string(call.get_value("word"));
  }
  std::vector<ToolCall> convert_act(std::string_view act, const DialogueHistory& /*history*/) const {
    return {{"say", {{"word", std::string(id == "parrot/lossy" ? "a" : act)}}}};
  }

  std::string id;
};

}  // namespace

DIALGYM_EXPORT(add_text<ParrotTask, ParrotEnv, ParrotText>(domain<ParrotTask, ParrotEnv>({"parrot", "1", "Repeats."})))
