// The synthetic experiment of Yu et al. 2017, "SeqGAN": a corpus sampled from an LSTM with random weights, which then
// gives the true likelihood of any generator's text. The task exists for its corpus, and has no reward.
#include <mutex>

#include <boost/random/normal_distribution.hpp>

#include <dialgym/generation.hpp>

#include "memory_limit/memory_limit.hpp"
#include "nn/language_model.hpp"

namespace dialgym::oracle {
namespace {

using nn::LanguageModel;

constexpr const char* task_id = "oracle/lstm";
constexpr std::size_t units = 32;
constexpr std::int32_t sequence_length = 20;

LanguageModel create_random_model(std::size_t tokens, std::uint64_t seed) {
  Random random(seed);
  const auto sample_normal = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(boost::random::normal_distribution()(random));
    return values;
  };
  return {{tokens, sequence_length, false},
          {sample_normal((tokens + 1) * units), sample_normal(8 * units * units), sample_normal(4 * units),
           sample_normal(tokens * units), sample_normal(tokens)}};
}

class Oracle {
 public:
  static std::vector<TaskEntry> list(const DataFolders& /*data*/) {
    return {{task_id, "Synthetic text from an LSTM with random weights, for `dialgym generate`. It has no reward."}};
  }

  Oracle(std::string_view id, const Settings& settings, const DataFolders& /*data*/)
      : seed_(settings.count("oracle")),
        split_sizes_{settings.count("sequences"), settings.count("held_out")},
        model_(create_random_model(settings.count("tokens"), seed_)) {
    if (id != task_id) throw BadInput("unknown task {}; expected {}", id, task_id);
    // Sampling holds a prefix for each sequence, beside the corpus that it fills.
    check_memory_limit((nn::estimate_prefix_bytes(units, sequence_length) + (2 * sizeof(Token) * sequence_length)) *
                           static_cast<double>(split_sizes_[0] + split_sizes_[1]),
                       format_text("task.sequences={} task.held_out={}", split_sizes_[0], split_sizes_[1]));
    for (std::size_t token = 0; token < model_.shape().token_count; ++token) names_.push_back(std::to_string(token));
    for (const std::string& name : names_)
      vocabulary_.push_back({name.c_str(), static_cast<Token>(vocabulary_.size())});
  }

  dg_budget default_budget() const { return {.train = 0, .test = 1}; }

  TaskSpec spec() const {
    TaskSpec spec{.id = task_id, .max_turns = sequence_length};
    spec.observation.add("progress", DG_GROUP_PROBABILITIES, {"progress"});
    for (const std::string& name : names_) spec.actions.push_back({name, "token"});
    return spec;
  }

  // Sampled on first use, so that opening the task is quick.
  const dg_corpus& corpus(bool held_out) const {
    const std::size_t index = held_out ? 1 : 0;
    Split& split = splits_[index];
    std::call_once(split.sampled, [&] {
      for (const Sequence& sequence : model_.sample(derive_seed(seed_, index), split_sizes_[index])) {
        split.tokens.append_range(sequence);
        split.offsets.push_back(split.tokens.size());
      }
      split.view = {sizeof(dg_corpus),   vocabulary_.size(),   vocabulary_.data(),
                    split_sizes_[index], split.offsets.data(), split.tokens.data()};
    });
    return split.view;
  }

  std::vector<dg_likelihood> score(std::span<const Sequence> sequences) const { return model_.score(sequences); }

 private:
  struct Split {
    std::once_flag sampled;
    std::vector<std::size_t> offsets{0};
    Sequence tokens;
    dg_corpus view{};
  };

  std::uint64_t seed_;
  std::array<std::size_t, 2> split_sizes_;
  LanguageModel model_;
  std::vector<std::string> names_;
  std::vector<dg_token> vocabulary_;
  mutable std::array<Split, 2> splits_;
};

// Accepts any sequence_length tokens.
class TokenEnv {
 public:
  explicit TokenEnv(const Oracle& /*oracle*/) {}

  void reset(std::uint64_t /*seed*/, View view) {
    turn_ = 0;
    write_view(view);
  }

  Outcome step(std::int32_t /*action*/, View view) {
    ++turn_;
    write_view(view);
    return {.done = turn_ == sequence_length};
  }

 private:
  void write_view(View view) const {
    view.observation[0] = static_cast<float>(turn_) / sequence_length;
    std::ranges::fill(view.mask, 1);
  }

  std::int32_t turn_ = 0;
};

Plugin create_plugin() {
  return scoring<Oracle, TokenEnv>(domain<Oracle, TokenEnv>({
      .id = "oracle",
      .version = "1",
      .summary = "SeqGAN's synthetic corpus, whose true distribution is known.",
      .options =
          {
              Option::integer("oracle", 1, 0, 1e9, "The seed of the oracle's weights and of its corpus."),
              Option::integer("tokens", 5000, 2, 20'000, "The size of the vocabulary."),
              Option::integer("sequences", 10'000, 1, 1e6, "In the training corpus."),
              Option::integer("held_out", 2000, 1, 1e6, "Sequences in the held-out corpus."),
          },
  }));
}

}  // namespace
}  // namespace dialgym::oracle

DIALGYM_EXPORT(dialgym::oracle::create_plugin())
