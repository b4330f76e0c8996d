// Delegates every decision to the domain's expert, which is part of the domain because it produces full dialogue acts.
#include <algorithm>

#include <dialgym/policy.hpp>

namespace {

class Handcrafted final : public dialgym::Policy {
 public:
  explicit Handcrafted(const dialgym::Setup& /*setup*/) {}

  void act(const dialgym::PolicyBatch& batch) const override { std::ranges::fill(batch.actions, DG_ACTION_EXPERT); }
};

}  // namespace

DIALGYM_EXPORT(dialgym::policy<Handcrafted>({
    .id = "handcrafted",
    .version = "1",
    .summary = "The domain's own rules, which make full acts and ignore the mask.",
    .requirements = DG_NEEDS_EXPERT | DG_IGNORES_FEATURES,
}))
