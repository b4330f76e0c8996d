// An encoder whose constructor throws, either itself or inside the standard library.
#include <string>

#include <dialgym/encoder.hpp>

class Thrower final : public dialgym::Encoder {
 public:
  explicit Thrower(const dialgym::Setup& setup) {
    const std::string error_source = setup.settings.text("error_source");
    throw dialgym::BadInput("rejected {}", error_source == "input" ? 7 : std::stoi(error_source));
  }

  dialgym::Layout features() const override { return {.width = 1}; }
  void encode(const dialgym::EncoderBatch& /*batch*/) const override {}
};

DIALGYM_EXPORT(dialgym::encoder<Thrower>({
    .id = "thrower",
    .version = "1",
    .summary = "Throws.",
    .options = {dialgym::Option::choice("error_source", "input", "input|library", "The source of the exception.")},
}))
