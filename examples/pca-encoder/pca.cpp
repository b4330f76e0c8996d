// An encoder that trains beside the policy: the principal components of the beliefs so far.
#include <algorithm>
#include <functional>

#include <Eigen/Eigenvalues>
#include <dialgym/encoder.hpp>

namespace {

class Pca final : public dialgym::TrainableEncoder {
 public:
  explicit Pca(const dialgym::Setup& setup)
      : width_(static_cast<Eigen::Index>(setup.input.width)),
        latent_(setup.settings.integer("latent")),
        first_interval_(setup.settings.count("interval")),
        max_updates_(setup.settings.count("updates")),
        // Until the first update, the features are the first entries.
        components_(Eigen::MatrixXf::Identity(latent_, width_)),
        offset_(Eigen::VectorXf::Zero(latent_)) {
    if (latent_ > width_) {
      throw dialgym::BadInput("encoder.latent is {}, and {} has only {} entries", latent_, setup.task.id, width_);
    }
    if (!setup.settings.flag("sort")) return;
    for (const dialgym::Group& group : setup.input.groups) {
      if (group.kind == DG_GROUP_VALUES) slots_.push_back(group);
    }
  }

  dialgym::Layout features() const override { return {.width = static_cast<std::size_t>(latent_)}; }

  void encode(const dialgym::EncoderBatch& batch) const override {
    std::vector<float> belief;
    for (std::size_t index = 0; index < batch.count; ++index) {
      belief.assign_range(dialgym::row(batch.observations, index));
      sort_slots(belief);
      Eigen::Map<Eigen::VectorXf> features(dialgym::row(batch.features, index).data(), latent_);
      features = offset_;
      for (const Eigen::Index entry : find_nonzero_entries(belief)) features += belief[entry] * components_.col(entry);
    }
  }

  // Each update makes the policy rebuild, so the interval doubles after each.
  std::size_t turns_until_update() const override {
    return update_count_ < max_updates_ ? first_interval_ << update_count_ : 0;
  }

  // The host keeps every turn, so the encoder needs no buffer.
  void train(const dialgym::TrainingTurns& turns, dialgym::Metrics metrics) override {
    Eigen::VectorXd mean = Eigen::VectorXd::Zero(width_);
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(width_, width_);
    const double weight = 1 / static_cast<double>(turns.count);
    std::vector<float> belief(width_);
    for (std::size_t turn = 0; turn < turns.count; ++turn) {
      turns.observations.expand(turn, belief);
      sort_slots(belief);
      const std::vector<Eigen::Index> entries = find_nonzero_entries(belief);
      for (const Eigen::Index column : entries) {
        mean[column] += weight * belief[column];
        for (const Eigen::Index row : entries) covariance(row, column) += weight * belief[row] * belief[column];
      }
    }
    covariance -= mean * mean.transpose();

    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance);  // Eigenvalues in ascending order.
    components_ = solver.eigenvectors().rightCols(latent_).rowwise().reverse().transpose().cast<float>();
    offset_ = -components_ * mean.cast<float>();
    ++update_count_;
    metrics.record("reconstruction", solver.eigenvalues().head(width_ - latent_).sum());
  }

  // All that later encoding and training depend on, so that a resumed run repeats exactly.
  void save(dialgym::Writer& writer) const override {
    writer.value(update_count_);
    writer.array(std::span(components_.data(), components_.size()));
    writer.array(std::span(offset_.data(), offset_.size()));
  }

  void load(dialgym::Reader& reader) override {
    update_count_ = reader.value<std::size_t>();
    reader.array_into(std::span(components_.data(), components_.size()));
    reader.array_into(std::span(offset_.data(), offset_.size()));
  }

 private:
  // A slot's highest belief is not a linear function of the observation. After sorting, it is.
  void sort_slots(std::span<float> belief) const {
    for (const dialgym::Group& slot : slots_) {
      std::span<float> values = slot.of(belief);
      if (slot.none_entry != DG_NONE) {
        std::swap(belief[slot.none_entry], values.front());
        values = values.subspan(1);
      }
      const auto zeros = std::ranges::partition(values, [](float value) { return value != 0; });
      std::sort(values.begin(), zeros.begin(), std::greater{});
    }
  }

  // Beliefs are mostly zeros.
  std::vector<Eigen::Index> find_nonzero_entries(std::span<const float> belief) const {
    std::vector<Eigen::Index> entries;
    for (Eigen::Index entry = 0; entry < width_; ++entry) {
      if (belief[entry] != 0) entries.push_back(entry);
    }
    return entries;
  }

  Eigen::Index width_, latent_;
  std::size_t first_interval_, max_updates_;
  std::vector<dialgym::Group> slots_;
  Eigen::MatrixXf components_;  // A row for each component.
  Eigen::VectorXf offset_;
  std::size_t update_count_ = 0;
};

}  // namespace

DIALGYM_EXPORT(dialgym::encoder<Pca>({
    .id = "pca",
    .version = "1",
    .summary = "The belief's principal components.",
    .options = {dialgym::Option::integer("latent", 50, 1, 4096, "The number of components."),
                dialgym::Option::flag("sort", true, "Sort each slot's beliefs first."),
                dialgym::Option::integer("interval", 1000, 1, 1e9,
                                         "Turns before the first update; the interval then doubles."),
                dialgym::Option::integer("updates", 4, 0, 30, "Updates after which the encoder is frozen.")},
}))
