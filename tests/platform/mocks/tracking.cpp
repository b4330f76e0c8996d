// A trainable encoder that replaces the task's tracker. Its features are the completed observation.
#include <dialgym/encoder.hpp>

namespace {

using namespace dialgym;

// Adds `encoder.bias` to each slot's first value for each update, and multiplies all other entries by `encoder.scale`.
class BiasedTracker final : public TrainableEncoder {
 public:
  explicit BiasedTracker(const Setup& setup)
      : input_(setup.input),
        bias_(static_cast<float>(setup.settings.real("bias"))),
        scale_(static_cast<float>(setup.settings.real("scale"))) {}

  Layout features() const override { return input_; }
  std::size_t memory_width() const override { return 1; }

  void track(const EncoderBatch& batch, Rows<float> beliefs) const {
    for (std::size_t index = 0; index < batch.count; ++index) {
      for (float& belief : row(beliefs, index)) belief *= scale_;
      for (const Group& group : input_.groups) {
        if (group.kind == DG_GROUP_VALUES) beliefs[index, group.first] += bias_ * update_count_;
      }
      batch.memory[index, 0] = 1;
    }
  }
  void encode(const EncoderBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      if (std::exchange(batch.memory[index, 0], 0) != 1) throw std::runtime_error("track did not precede encode");
      std::ranges::copy(row(batch.observations, index), row(batch.features, index).begin());
    }
  }

  std::size_t turns_until_update() const override { return 100; }
  void train(const TrainingTurns& turns, Metrics metrics) override {
    if (!turns.clean_targets) throw std::runtime_error("the turns have no clean targets");
    metrics.record("updates", ++update_count_);
  }
  void save(Writer& writer) const override { writer.value(update_count_); }
  void load(Reader& reader) override { update_count_ = reader.value<float>(); }

 private:
  Layout input_;
  float bias_, scale_;
  float update_count_ = 0;
};

}  // namespace

DIALGYM_EXPORT(encoder<BiasedTracker>({.id = "biased-tracker",
                                       .version = "1",
                                       .summary = "Distorts the task's belief.",
                                       .options = {Option::real("bias", 0, 0, 1, "Added at each update."),
                                                   Option::real("scale", 1, 0, 1, "Multiplies the belief.")},
                                       .requirements = DG_NEEDS_CLEAN_TARGET}))
