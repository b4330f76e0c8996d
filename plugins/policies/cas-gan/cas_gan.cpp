#include "cas_gan.hpp"

#include "corpus_training.hpp"
#include "memory_estimate.hpp"
#include "policy_gradient.hpp"

namespace dialgym::cas_gan {

enum Unit : std::uint8_t { epoch_unit, round_unit, dialogue_unit };

namespace {

enum Stream : std::uint64_t { weights_stream, corpus_stream, updates_stream, validation_stream };
constexpr const char* unit_names[]{"epoch", "round", "dialogue"};

// The host's sequences have no end token.
std::vector<Sequence> sample_model(const GeneratorConfig& config, const LanguageModel& model, std::uint64_t seed,
                                   std::size_t count) {
  check_generation_memory(config, model.shape(), count);
  std::vector<Sequence> sequences = model.sample(seed, count);
  for (Sequence& sequence : sequences) sequence.resize(model.shape().strip_end_token(sequence).size());
  return sequences;
}

std::vector<dg_likelihood> score_model(const GeneratorConfig& config, const LanguageModel& model,
                                       std::span<const Sequence> sequences) {
  check_generation_memory(config, model.shape(), sequences.size());
  std::vector<Sequence> complete_sequences;
  for (const Sequence& sequence : sequences) {
    validate_tokens(sequence, model.shape().token_count);
    complete_sequences.push_back(model.shape().append_end_token(sequence));
  }
  return model.score(complete_sequences);
}

}  // namespace

struct CasGan::Components {
  static std::unique_ptr<Components> create(const CasGan& policy, Vocabulary vocabulary, std::size_t corpus_size = 0) {
    check_training_memory(policy.config_, policy.task_, policy.features_, vocabulary.shape(), corpus_size);
    return std::make_unique<Components>(policy, std::move(vocabulary));
  }

  Components(const CasGan& policy, Vocabulary source)
      : vocabulary(std::move(source)),
        backend(policy.config_.backend, derive_seed(policy.seed_, weights_stream)),
        generator(policy.config_.generator, vocabulary, backend),
        actor(policy.config_.actor, policy.task_, policy.features_, generator, backend),
        policy_gradient(policy.config_.policy_gradient, generator, actor, backend) {
    for (const TokenInfo& token_info : vocabulary.tokens())
      tokens.push_back({token_info.name.c_str(), token_info.action});
    update_description();
  }

  void add_snapshot(Unit unit, std::size_t count) { snapshots.emplace_back(unit, count, generator.create_snapshot()); }

  // The last snapshot is the current stage, until an update on the task's dialogues adds one.
  void update_description() {
    stages.clear();
    for (const StageSnapshot& stage : snapshots) stages.push_back({unit_names[stage.unit], stage.count});
    if (update_count > 0 || snapshots.empty())
      stages.push_back({unit_names[dialogue_unit], policy_gradient.dialogue_count()});
    description = {sizeof description, tokens.size(), tokens.data(), stages.size(), stages.data()};
  }

  LanguageModel get_stage_model(std::size_t stage) const {
    if (stage >= stages.size()) throw BadInput("generator stage {} is out of range 0..{}", stage, stages.size() - 1);
    return stage < snapshots.size() ? generator.freeze(snapshots[stage].weights) : actor.model();
  }

  LanguageModel get_pretrained_model(double temperature) const {
    const auto last_epoch = std::ranges::find_last(snapshots, epoch_unit, &StageSnapshot::unit);
    if (last_epoch.empty()) {
      throw BadInput("a temperature applies to the pre-trained generator, and this run had no corpus to pre-train on");
    }
    return generator.freeze(Generator::apply_temperature(last_epoch.front().weights, temperature));
  }

  struct StageSnapshot {
    Unit unit;
    std::size_t count;
    Generator::Snapshot weights;
  };

  Vocabulary vocabulary;
  Backend backend;
  Generator generator;
  Actor actor;
  PolicyGradientTrainer policy_gradient;
  std::optional<Adversary> adversary;  // Once there is a corpus.
  std::vector<StageSnapshot> snapshots;
  std::size_t update_count = 0;

  std::vector<dg_token> tokens;
  std::vector<dg_stage> stages;
  dg_generator description{};
};

CasGan::CasGan(const Setup& setup)
    : config_(Config::read(setup.settings)),
      task_(setup.task),
      features_(setup.input),
      seed_(setup.seed),
      components_(Components::create(*this, Vocabulary(task_))) {
  if (config_.corpus.rounds > 0 && !config_.adversary.enabled && !config_.corpus.constant_reward) {
    throw BadInput("policy.rounds is {}, and those rounds need policy.adversary=true or policy.constant_reward=true",
                   config_.corpus.rounds);
  }
}

CasGan::~CasGan() = default;

std::size_t CasGan::memory_width() const { return components_->actor.memory_width(); }

void CasGan::act(const PolicyBatch& batch) const { components_->actor.act(batch); }

void CasGan::pretrain(const dg_corpus& corpus, Metrics metrics) {
  if (config_.adversary.scores_windows && config_.adversary.bleu > 0) {
    throw BadInput(
        "policy.bleu={} scores roll-outs, and policy.pooling=none has none; expected policy.bleu=0 or "
        "policy.pooling=max",
        config_.adversary.bleu);
  }
  Vocabulary vocabulary(task_);
  std::vector<Sequence> sequences = vocabulary.encode_corpus(corpus, config_.generator.user_tokens);
  components_ = Components::create(*this, std::move(vocabulary), sequences.size());
  Components& components = *components_;
  const CorpusConfig& schedule = config_.corpus;
  const auto is_stage = [&](std::size_t count) {
    return schedule.stage_every > 0 && count % schedule.stage_every == 0;
  };

  const CorpusSplit split =
      split_corpus(std::move(sequences), schedule.validation_fraction, derive_seed(seed_, validation_stream));
  CorpusTraining training(schedule, components.generator, split, derive_seed(seed_, corpus_stream));
  const auto on_epoch = [&](std::size_t epoch) {
    if (is_stage(epoch)) components.add_snapshot(epoch_unit, epoch);
  };
  on_epoch(0);
  const std::size_t selected_epoch = training.train_epochs(metrics, on_epoch);
  std::erase_if(components.snapshots, [&](const auto& stage) { return stage.count >= selected_epoch; });
  components.add_snapshot(epoch_unit, selected_epoch);

  if (config_.adversary.enabled) {
    training.pretrain_adversary(components.adversary.emplace(
        config_.adversary, split.training, components.generator.shape().boundary(), components.backend));
  }
  Adversary* const adversary = components.adversary && !schedule.constant_reward ? &*components.adversary : nullptr;
  for (std::size_t round = 1; round <= schedule.rounds; ++round) {
    training.train_round(round, adversary, metrics);
    if (is_stage(round) || round == schedule.rounds) components.add_snapshot(round_unit, round);
  }
  components.actor.freeze();
  components.update_description();
}

void CasGan::observe(const Dialogues& dialogues) {
  if (!components_->policy_gradient.accepts_dialogues()) return;
  if (components_->vocabulary.tokens().size() > task_.actions.size()) {
    throw BadInput("a policy never sees the user's tokens, so policy.user_tokens=true needs --train 0");
  }
  components_->policy_gradient.observe(dialogues);
}

void CasGan::update(Metrics metrics) {
  Components& components = *components_;
  if (!components.policy_gradient.has_new_dialogues()) return;
  Random random(derive_seed(derive_seed(seed_, updates_stream), components.update_count++));
  components.backend.activate(random());
  components.policy_gradient.update(components.adversary ? &*components.adversary : nullptr, random, metrics);
  components.update_description();
}

void CasGan::forget() { components_->policy_gradient.forget(); }

void CasGan::save(Writer& writer) const {
  const Components& components = *components_;
  components.vocabulary.save(writer);
  nn::save_tensors(writer, components.generator.parameters());
  nn::save_tensors(writer, components.actor.parameters());
  components.policy_gradient.save(writer);
  writer.value(components.update_count);
  writer.value(std::uint8_t{components.adversary.has_value()});
  if (components.adversary) components.adversary->save(writer);
  writer.value(components.snapshots.size());
  for (const auto& [unit, count, weights] : components.snapshots) {
    writer.value(unit);
    writer.value(count);
    for (const std::vector<float>& values : weights) writer.array(values);
  }
}

void CasGan::load(Reader& reader) {
  Vocabulary vocabulary(task_);
  vocabulary.load(reader);
  components_ = Components::create(*this, std::move(vocabulary));
  Components& components = *components_;
  nn::load_tensors(reader, components.generator.parameters());
  nn::load_tensors(reader, components.actor.parameters());
  components.policy_gradient.load(reader);
  components.update_count = reader.value<std::size_t>();
  if (reader.value<std::uint8_t>() != 0) {
    components.adversary = Adversary::load(reader, config_.adversary, components.generator.shape(), components.backend);
  }
  for (auto remaining = reader.value<std::size_t>(); remaining > 0; --remaining) {
    const auto unit = reader.value<Unit>();
    if (unit > round_unit)
      throw BadInput("the saved state is damaged: a stage has unit {}; expected 0 (epoch) or 1 (round)", int{unit});
    components.add_snapshot(unit, reader.value<std::size_t>());
    for (std::vector<float>& values : components.snapshots.back().weights) reader.array_into(values);
  }
  components.actor.freeze();
  components.update_description();
}

const dg_generator& CasGan::generator() const { return components_->description; }

std::vector<Sequence> CasGan::sample(std::size_t stage, std::uint64_t seed, std::size_t count) const {
  return sample_model(config_.generator, components_->get_stage_model(stage), seed, count);
}

std::vector<dg_likelihood> CasGan::score(std::size_t stage, std::span<const Sequence> sequences) const {
  return score_model(config_.generator, components_->get_stage_model(stage), sequences);
}

std::vector<Sequence> CasGan::sample_at_temperature(double temperature, std::uint64_t seed, std::size_t count) const {
  return sample_model(config_.generator, components_->get_pretrained_model(temperature), seed, count);
}

std::vector<dg_likelihood> CasGan::score_at_temperature(double temperature, std::span<const Sequence> sequences) const {
  return score_model(config_.generator, components_->get_pretrained_model(temperature), sequences);
}

}  // namespace dialgym::cas_gan
