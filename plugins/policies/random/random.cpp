#include <dialgym/policy.hpp>
#include <dialgym/random_action_set.hpp>

namespace {

class RandomPolicy final : public dialgym::Policy {
 public:
  explicit RandomPolicy(const dialgym::Setup& setup) : is_multi_binary_(setup.task.is_multi_binary) {}

  void act(const dialgym::PolicyBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      dialgym::Random random(batch.random_keys[index]);
      const auto mask = dialgym::row(batch.masks, index);
      if (is_multi_binary_) {
        batch.choose_set(index, dialgym::RandomActionSet(mask, random).get_indexes());
      } else {
        batch.actions[index] = dialgym::random_action(mask, random);
      }
    }
  }

 private:
  bool is_multi_binary_;
};

}  // namespace

DIALGYM_EXPORT(dialgym::policy<RandomPolicy>({
    .id = "random",
    .version = "1",
    .summary = "Any allowed action, uniformly; on a multi-binary task, 1 to 5 of them.",
    .requirements = DG_IGNORES_FEATURES | DG_CHOOSES_SETS,
}))
