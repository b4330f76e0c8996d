// A policy that chooses full acts. Its default strategy listens; the others are baselines that never do.
#include <dialgym/policy.hpp>

#include "strategies.hpp"

namespace own_acts {
namespace {

class OwnActs final : public dialgym::Policy {
 public:
  explicit OwnActs(const dialgym::Setup& setup)
      : database_(setup.database), slots_(setup.task.slots), is_travel_(!setup.task.subtasks.empty()) {
    if (is_travel_ && std::ranges::contains(slots_, "hotel_city", &dialgym::Slot::name)) {
      throw dialgym::BadInput("{} has separate slots for the hotel; expected the setting a, b or c", setup.task.id);
    }
    const std::string strategy = setup.settings.text("strategy");
    if (strategy == "bye") {
      script_ = {"bye()"};
    } else if (strategy == "empty") {
      script_ = {"reqmore()", "inform()", "null()"};
    } else if (strategy != "listen") {
      script_ = (is_travel_ ? make_trip_script : make_venue_script)(strategy, database_, setup.task);
    }
  }

  // A script needs only the turn's number.
  std::size_t memory_width() const override {
    return script_.empty() ? (ListenerInput::state_text_count + slots_.size()) * TextMemory::max_text_bytes : 1;
  }

  void act(const dialgym::PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      const std::span memory = dialgym::row(batch.memory, index);
      batch.choose_act(index, script_.empty() ? respond_to(batch.turns[index], memory)
                                              : script_[static_cast<std::size_t>(memory[0]++) % script_.size()]);
    }
  }

 private:
  std::string respond_to(const dg_turn_acts& turn, std::span<float> memory) const {
    const dg_act best = std::ranges::max(std::span(turn.nbest, turn.hypothesis_count), {}, &dg_act::score);
    const ListenerInput input{database_, slots_, std::span(best.items, best.item_count), TextMemory(memory),
                              TextMemory(memory.subspan(slots_.size() * TextMemory::max_text_bytes))};
    for (const auto [type, slot, value, negated] : input.heard_items) {
      if (slot == nullptr || value == nullptr || negated || std::string_view(type) == "confirm") continue;
      const auto found = std::ranges::find(slots_, slot, &dialgym::Slot::name);
      if (found != slots_.end() && found->is_constraint) input.slot_values.set_text(found - slots_.begin(), value);
    }
    return is_travel_ ? respond_about_trips(input) : respond_about_venues(input);
  }

  dialgym::TaskDatabase database_;
  std::vector<dialgym::Slot> slots_;
  bool is_travel_;
  Strings script_;
};

}  // namespace
}  // namespace own_acts

DIALGYM_EXPORT(dialgym::policy<own_acts::OwnActs>({
    .id = "own-acts",
    .version = "1",
    .summary = "Chooses full acts by simple rules, or by a script that ignores the user.",
    .options = {dialgym::Option::choice("strategy", "listen",
                                        "listen|list-names|list-slots|best-entity|confirm|false-claims|empty|bye",
                                        "All but listen ignore the user. false-claims and empty make invalid acts, "
                                        "so they need task.on_masked=waste.")},
    .requirements = DG_CHOOSES_ACTS | DG_IGNORES_FEATURES,
}))
