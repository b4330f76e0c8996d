#include <algorithm>

#include <dialgym/encoder.hpp>

namespace {

class Identity final : public dialgym::Encoder {
 public:
  explicit Identity(const dialgym::Setup& setup) : layout_(setup.input) {}

  dialgym::Layout features() const override { return layout_; }

  void encode(const dialgym::EncoderBatch& batch) const override {
    std::copy_n(batch.observations.data_handle(), batch.observations.size(), batch.features.data_handle());
  }

 private:
  dialgym::Layout layout_;
};

}  // namespace

DIALGYM_EXPORT(dialgym::encoder<Identity>({.id = "identity", .version = "1", .summary = "The observation itself."}))
