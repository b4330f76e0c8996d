// An encoder with memory: it accumulates evidence from the heard acts that the tracker discards.
#include <dialgym/encoder.hpp>

#include "features.hpp"

namespace dialgym::history {
namespace {

class History final : public Encoder {
 public:
  explicit History(const Setup& setup) : structure_(setup.task, setup.input) {}

  Layout features() const override { return create_feature_layout(structure_); }
  std::size_t memory_width() const override { return Memory::get_width(structure_); }

  void encode(const EncoderBatch& batch) const override {
    std::vector<TopBeliefs> beliefs;
    for (std::size_t index = 0; index < batch.count; ++index) {
      const auto observation = row(batch.observations, index);
      beliefs.clear();
      for (const Group& group : structure_.constraints) beliefs.emplace_back(group, observation);
      const Memory memory(structure_, row(batch.memory, index));
      memory.update(structure_, row(batch.heard, index), beliefs);
      write_features({structure_, memory, observation, beliefs, batch.previous_actions[index]},
                     row(batch.features, index));
    }
  }

 private:
  TaskStructure structure_;
};

}  // namespace
}  // namespace dialgym::history

DIALGYM_EXPORT(dialgym::encoder<dialgym::history::History>({
    .id = "history",
    .version = "1",
    .summary = "Each slot's belief with what was asked, stated, denied and repeated so far.",
    .requirements = DG_NEEDS_HEARD_ACTS,
}))
