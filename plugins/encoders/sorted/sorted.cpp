// PyDial's state for GP-SARSA. Sorting a slot's beliefs drops the values' identities and keeps the tracker's
// confidence.
#include <algorithm>
#include <numeric>

#include <dialgym/abi/offer_flags.h>
#include <dialgym/beliefs.hpp>
#include <dialgym/encoder.hpp>
#include <dialgym/format.hpp>

namespace {

using dialgym::Group;
using Input = std::span<const float>;

float* write_sorted(const Group& group, Input observation, float* output) {
  float* const end = output + group.count;
  if (group.none_entry != DG_NONE) *output++ = observation[static_cast<std::size_t>(group.none_entry)];
  dialgym::top_beliefs(group, observation, {output, end});
  return end;
}

class Sorted final : public dialgym::Encoder {
 public:
  explicit Sorted(const dialgym::Setup& setup) : input_(setup.input) {
    if (input_.groups.empty() || input_.labels.empty()) {
      throw dialgym::BadInput(
          "the observation of the task {} has no groups or no labels, and this encoder needs both; use --encoder "
          "identity",
          setup.task.id);
    }
    for (const dg_extension& extension : setup.task.extensions) {
      if (std::string_view(extension.id) != DG_EXTENSION_OFFER_FLAGS || extension.functions == nullptr) continue;
      const auto& flags = *static_cast<const dg_offer_flags*>(extension.functions);
      offer_entry_ = input_.find(flags.offer_label);
      no_match_entry_ = offer_entry_ == DG_NONE ? std::int32_t{DG_NONE} : input_.find(flags.no_match_label);
    }
  }

  dialgym::Layout features() const override {
    dialgym::Layout layout;
    for (const Group& group : input_.groups) {
      if (group.kind == DG_GROUP_PROBABILITIES) {
        add_complement_pairs(group, layout);
        continue;
      }
      const dg_group_kind kind = group.kind == DG_GROUP_VALUES || group.kind == DG_GROUP_SUBSET
                                     ? dg_group_kind{DG_GROUP_CATEGORIES}
                                     : group.kind;
      Group& added = layout.add(group.name, kind, create_labels(group));
      added.slot = group.slot;
      if (group.kind == DG_GROUP_VALUES && group.none_entry != DG_NONE) added.none_entry = added.first;
      if (group.kind == DG_GROUP_CATEGORIES && group.none_entry != DG_NONE) {
        added.none_entry = added.first + (group.none_entry - group.first);
      }
    }
    return layout;
  }

  // Whether a venue was offered since the last no-match.
  std::size_t memory_width() const override { return 1; }

  void encode(const dialgym::EncoderBatch& batch) const override {
    for (std::size_t index = 0; index < batch.count; ++index) {
      const Input observation = dialgym::row(batch.observations, index);
      float& offered = batch.memory[index, 0];
      if (no_match_entry_ != DG_NONE) {
        if (observation[static_cast<std::size_t>(offer_entry_)] != 0) offered = 1;
        if (observation[static_cast<std::size_t>(no_match_entry_)] != 0) offered = 0;
      }
      float* output = dialgym::row(batch.features, index).data();
      for (const Group& group : input_.groups) output = write_group(group, observation, offered, output);
    }
  }

 private:
  float* write_group(const Group& group, Input observation, float offered, float* output) const {
    const Input entries = group.of(observation);
    switch (group.kind) {
      case DG_GROUP_VALUES:
        return write_sorted(group, observation, output);
      case DG_GROUP_PROBABILITIES:
        for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
          const float probability = entry == no_match_entry_ ? offered : observation[static_cast<std::size_t>(entry)];
          *output++ = probability;
          *output++ = 1 - probability;
        }
        return output;
      case DG_GROUP_SUBSET:
        output = std::ranges::copy(entries, output).out;
        *output = std::max(0.0F, 1 - std::accumulate(entries.begin(), entries.end(), 0.0F));
        return output + 1;
      default:
        return std::ranges::copy(entries, output).out;
    }
  }

  // Each probability and its complement are a distribution over two outcomes.
  void add_complement_pairs(const Group& group, dialgym::Layout& layout) const {
    for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
      const std::string label =
          entry == no_match_entry_ ? "offeredSinceNone" : input_.labels[static_cast<std::size_t>(entry)];
      layout.add(group.count == 1 ? group.name : label, DG_GROUP_CATEGORIES, {label, "not " + label}).slot = group.slot;
    }
  }

  std::vector<std::string> create_labels(const Group& group) const {
    std::vector<std::string> labels;
    for (std::int32_t entry = group.first; entry < group.first + group.count; ++entry) {
      if (group.kind == DG_GROUP_VALUES) {
        const std::int32_t rank = entry - group.first + (group.none_entry == DG_NONE ? 1 : 0);
        labels.push_back(rank == 0 ? group.name + "=**NONE**" : dialgym::format_text("{}#{}", group.name, rank));
      } else {
        labels.push_back(input_.labels[static_cast<std::size_t>(entry)]);
      }
    }
    if (group.kind == DG_GROUP_SUBSET) labels.push_back(group.name + "=other");
    return labels;
  }

  dialgym::Layout input_;
  std::int32_t offer_entry_ = DG_NONE;
  std::int32_t no_match_entry_ = DG_NONE;
};

}  // namespace

DIALGYM_EXPORT(dialgym::encoder<Sorted>({
    .id = "sorted",
    .version = "1",
    .summary = "Each slot's beliefs in descending order, and each probability with its complement.",
}))
