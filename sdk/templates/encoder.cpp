// An encoder turns observations into the features that a policy decides on. This one keeps, each slot's top-k
// probabilities and not which values have them, so that a policy generalizes across values.
#include <algorithm>
#include <functional>

#include <dialgym/encoder.hpp>

class TopBeliefs final : public dialgym::Encoder {
 public:
  explicit TopBeliefs(const dialgym::Setup& setup) : groups_(setup.input.groups), top_(setup.settings.count("top")) {
    if (groups_.empty()) groups_.push_back({.name = "all", .count = static_cast<int>(setup.input.width)});
    for (const dialgym::Group& group : groups_) width_ += group.kind == DG_GROUP_VALUES ? top_ : group.count;
  }

  dialgym::Layout features() const override { return {.width = width_}; }

  // Several threads call this concurrently, so it modifies no member. It must write every feature.
  void encode(const dialgym::EncoderBatch& batch) const override {
    std::vector<float> beliefs;
    for (std::size_t index = 0; index < batch.count; ++index) {
      float* out = dialgym::row(batch.features, index).data();
      for (const dialgym::Group& group : groups_) {
        beliefs.assign_range(group.of(dialgym::row(batch.observations, index)));
        if (group.kind == DG_GROUP_VALUES) {
          if (group.none_entry != DG_NONE) beliefs[group.none_entry - group.first] = 0;  // "Not mentioned".
          std::erase(beliefs, 0.0F);
          std::ranges::sort(beliefs, std::greater{});
          beliefs.resize(top_);
        }
        out = std::ranges::copy(beliefs, out).out;
      }
    }
  }

 private:
  std::vector<dialgym::Group> groups_;
  std::size_t top_, width_ = 0;
};

DIALGYM_EXPORT(dialgym::encoder<TopBeliefs>({
    .id = "plugin-name",
    .version = "1",  // Raise it whenever results change.
    .summary = "The highest beliefs of each slot, and the rest of the observation.",
    .options = {dialgym::Option::integer("top", 2, 1, 100, "How many beliefs to keep of each slot.")},
}))
