#include "config.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include <dialgym/error.hpp>
#include <dialgym/numbers.hpp>

#include "memory_limit/memory_limit.hpp"
#include "nn/belief_view.hpp"
#include "nn/mlp.hpp"

namespace dialgym::autoencoders {
namespace {

using enum Regulariser;

constexpr std::size_t max_layer_width = 4096;
constexpr std::size_t max_layer_count = 8;

constexpr auto variants = std::to_array<Variant>({
    {"ae", "An autoencoder's latent.", none, false},
    {"dae", "A denoising autoencoder's latent.", none, true},
    {"vae", "A variational autoencoder's latent mean.", divergence, false},
    {"vdae", "A variational denoising autoencoder's latent mean.", divergence, true},
    {"aae", "An adversarial autoencoder's latent mean.", discriminator, false},
    {"waae", "A Wasserstein adversarial autoencoder's latent mean.", critic, false},
    {"daae", "A denoising adversarial autoencoder's latent mean.", discriminator, true},
});

const Variant& find_variant(std::string_view id) {
  const auto* found = std::ranges::find(variants, id, &Variant::id);
  if (found == variants.end()) throw BadInput("unknown autoencoder id '{}'", id);
  return *found;
}

std::vector<Option> create_options(const Variant& variant) {
  const bool has_critic = variant.regulariser == critic;
  const double adversary_weight = has_critic ? 0.4 : 0.15;
  std::vector options{
      Option::integer("top_values", 2, 0, nn::BeliefView::max_top_values,
                      "How many of a slot's leading beliefs the network sees, by rank. With 0 it sees the "
                      "observation as it is, every value in an entry of its own."),
      Option::text("layers", "128", "The encoder's hidden widths, such as 200-100, or none."),
      // 50 features are too few for a domain with many slots, but the critic cannot match 80 to a wide prior.
      Option::integer("latent", has_critic ? 50 : 80, 1, max_layer_width, "The number of features."),
      Option::text("decoder_layers", "none", "The decoder's hidden widths, such as 100-200, or none."),
      Option::real("dropout", 0, 0, 0.95, "The share of the encoder's hidden units dropped in training."),
      Option::real("initial_gain", 3, 0.01, 100,
                   "Multiplies the Glorot initialisation of the weights into the latent, and divides that of the "
                   "weights out of it."),
      Option::integer("interval", 1000, 1, 1e9, "Turns before the first update."),
      Option::real("interval_growth", 2, 1, 100, "The factor by which the interval grows after each update."),
      Option::integer("updates", 4, 0, 1e9, "The maximum number of updates; 0 for no limit."),
      Option::integer("window", 50'000, 1, 1e7, "An update learns from this many of the latest turns."),
      Option::integer("steps", 150, 1, 1e7, "Gradient steps in an update."),
      Option::integer("batch", 128, 1, 65'536, "The maximum batch size."),
      Option::real("learning_rate", 0.01, 1e-9, 1000, "The initial learning rate of Adam."),
      Option::real("decay", 0.7, 0, 10, "After t updates the rate is learning_rate * exp(-decay * t)."),
      // Momentum makes adversarial training oscillate.
      Option::real("momentum", variant.has_adversary() ? 0 : 0.9, 0, 0.999, "Adam's beta1."),
  };
  if (variant.is_gaussian()) {
    options.push_back(Option::real("prior_variance", 1, 1e-4, 1e4,
                                   "The variance of each latent dimension under the Gaussian prior."));
    options.push_back(Option::real("prior_weight", variant.has_adversary() ? adversary_weight : 0.01, 0, 1e4,
                                   "The regulariser's weight, where the reconstruction's is 1."));
  }
  if (variant.has_adversary()) {
    options.push_back(Option::text("adversary_layers", has_critic ? "64" : "64-64",
                                   "The hidden layer sizes of the discriminator or critic."));
    options.push_back(Option::integer("adversary_steps", has_critic ? 5 : 1, 1, 100,
                                      "Gradient steps of the discriminator or critic for each step of the encoder."));
    options.push_back(Option::flag("centre", true,
                                   "Hold the latent's mean at 0 in training, so that the encoder cannot evade the "
                                   "adversary by shifting the whole distribution."));
    options.push_back(Option::real("instance_noise", 1, 0, 100,
                                   "The standard deviation of the noise added to the adversary's inputs."));
    options.push_back(Option::choice("phases", "joint", "joint|separate",
                                     "One optimiser for the weighted sum of reconstruction and regulariser, or one "
                                     "for each, where prior_weight scales the regulariser's rate."));
  }
  if (has_critic) {
    options.push_back(Option::real("gradient_penalty", 10, 0, 1e4, "The weight of the critic's gradient penalty."));
  }
  if (variant.is_denoising) {
    options.push_back(Option::choice("corruption", "tracker", "tracker|synthetic",
                                     "The noisy input in training: the observation, or the clean belief with values "
                                     "replaced at the task's error rate."));
  }
  options.append_range(nn::BackendOptions::schema());
  return options;
}

// Each variant takes the settings whose options it has.
// The thesis's public code multiplies the rate by 0.1 every 300 optimiser steps. An epoch has 1 such step, 3 with a
// discriminator and 7 with a critic, which gives `decay`. `updates` ends training at a thousandth of the first rate.
// At this rate, Adam's usual beta1 of 0.9 makes adversarial training oscillate until the latent collapses.
Preset create_thesis_preset(const Variant& variant) {
#define COMMON                                                                                               \
  "top_values=0 layers=200-100 latent=50 decoder_layers=100-200 dropout=0.4 interval=900 interval_growth=1 " \
  "window=900 steps=50 batch=900 learning_rate=0.01 initial_gain=1 policy.update_every=300"
#define RECONSTRUCTION COMMON " decay=0.384 updates=18 momentum=0.9"
#define VARIATIONAL RECONSTRUCTION " prior_weight=1"
#define ADVERSARIAL \
  COMMON " momentum=0.5 prior_weight=1 adversary_layers=100-100 phases=separate centre=false instance_noise=0"
#define DISCRIMINATOR ADVERSARIAL " decay=1.151 updates=6"
#define DENOISING " corruption=synthetic"
  const char* settings = variant.is_denoising ? RECONSTRUCTION DENOISING : RECONSTRUCTION;
  if (variant.regulariser == divergence) settings = variant.is_denoising ? VARIATIONAL DENOISING : VARIATIONAL;
  if (variant.regulariser == discriminator) settings = variant.is_denoising ? DISCRIMINATOR DENOISING : DISCRIMINATOR;
  if (variant.regulariser == critic) settings = ADVERSARIAL " decay=2.686 updates=3";
#undef COMMON
#undef RECONSTRUCTION
#undef VARIATIONAL
#undef ADVERSARIAL
#undef DISCRIMINATOR
#undef DENOISING
  return {"thesis", "The networks and training of Dialektakis (2020), section 5.1.", settings};
}

std::vector<std::size_t> parse_widths(const Settings& settings, std::string_view name) {
  const std::string text = settings.text(name);
  std::vector<std::size_t> widths;
  if (text == "none") return widths;
  bool is_valid = !text.empty();
  for (const auto part : std::views::split(std::string_view(text), '-')) {
    const std::size_t width = widths.emplace_back(parse_number<std::size_t>(std::string_view(part)).value_or(0));
    is_valid &= width > 0 && width <= max_layer_width;
  }
  if (!is_valid || widths.size() > max_layer_count) {
    throw BadInput("encoder.{} is '{}'; write none, or up to {} widths from 1 to {} with dashes between, as in 200-100",
                   name, text, max_layer_count, max_layer_width);
  }
  return widths;
}

std::vector<std::size_t> add_outer_widths(std::size_t input, std::vector<std::size_t> hidden, std::size_t output) {
  hidden.insert(hidden.begin(), input);
  hidden.push_back(output);
  return hidden;
}

}  // namespace

std::string join_widths(const std::vector<std::size_t>& widths, std::string_view separator) {
  std::string text;
  for (const std::size_t width : widths) text += format_text("{}{}", text.empty() ? "" : separator, width);
  return text;
}

About describe_variant(std::string_view id) {
  const Variant& variant = find_variant(id);
  return {.id = std::string(id),
          .version = "2",
          .summary = std::string(variant.summary),
          .options = create_options(variant),
          .presets = {create_thesis_preset(variant)},
          .requirements = variant.is_denoising ? std::uint64_t{DG_NEEDS_CLEAN_TARGET} : 0};
}

Config::Config(const Setup& setup)
    : variant(find_variant(setup.plugin_id)),
      backend(nn::BackendOptions::read(setup.settings)),
      top_values(setup.settings.count("top_values")),
      encoder_layers(parse_widths(setup.settings, "layers")),
      latent(setup.settings.count("latent")),
      decoder_layers(parse_widths(setup.settings, "decoder_layers")),
      dropout(setup.settings.real("dropout")),
      initial_gain(setup.settings.real("initial_gain")),
      interval(setup.settings.count("interval")),
      interval_growth(setup.settings.real("interval_growth")),
      updates(setup.settings.count("updates")),
      window(setup.settings.count("window")),
      steps(setup.settings.count("steps")),
      batch(setup.settings.count("batch")),
      learning_rate(setup.settings.real("learning_rate")),
      decay(setup.settings.real("decay")),
      momentum(setup.settings.real("momentum")) {
  const Settings& settings = setup.settings;
  if (variant.is_gaussian()) {
    prior_variance = settings.real("prior_variance");
    prior_weight = settings.real("prior_weight");
  }
  if (variant.has_adversary()) {
    adversary_layers = parse_widths(settings, "adversary_layers");
    adversary_steps = settings.count("adversary_steps");
    separate_phases = settings.text("phases") == "separate";
    centre = settings.flag("centre");
    instance_noise = settings.real("instance_noise");
  }
  if (variant.regulariser == critic) gradient_penalty = settings.real("gradient_penalty");
  if (variant.is_denoising) synthetic_corruption = settings.text("corruption") == "synthetic";
}

std::vector<std::size_t> Config::get_encoder_widths(std::size_t input_width) const {
  return add_outer_widths(input_width, encoder_layers, latent * (variant.is_gaussian() ? 2 : 1));
}

std::vector<std::size_t> Config::get_decoder_widths(std::size_t input_width) const {
  return add_outer_widths(latent, decoder_layers, input_width);
}

std::vector<std::size_t> Config::get_adversary_widths() const { return add_outer_widths(latent, adversary_layers, 1); }

void Config::check_memory(std::size_t input_width) const {
  const double encoder_parameters = nn::count_mlp_parameters(get_encoder_widths(input_width));
  const double parameters = encoder_parameters + nn::count_mlp_parameters(get_decoder_widths(input_width)) +
                            (variant.has_adversary() ? nn::count_mlp_parameters(get_adversary_widths()) : 0);
  // A parameter is saved with two moments for each of its optimisers, and has gradients and frozen copies.
  const double saved_floats = (3 * parameters) + (separate_phases ? 2 * encoder_parameters : 0);
  const double parameter_floats = (saved_state_overhead * saved_floats) + (4 * parameters);

  // A batch has at most as many rows as there are turns at the last update.
  auto row_count = static_cast<double>(std::min(batch, window));
  if (updates > 0) {
    const auto count = static_cast<double>(updates);
    const double intervals =
        interval_growth > 1 ? (std::pow(interval_growth, count) - 1) / (interval_growth - 1) : count;
    row_count = std::min(row_count, static_cast<double>(interval) * intervals);
  }
  const auto sum = [](const std::vector<std::size_t>& widths) {
    return std::ranges::fold_left(widths, 0UZ, std::plus{});
  };
  // Activations and their gradients. The adversary also reads samples of the prior and interpolated points.
  const std::size_t floats_per_row = (6 * input_width) + (4 * (sum(encoder_layers) + sum(decoder_layers))) +
                                     (16 * latent) + (8 * sum(adversary_layers));

  const auto format_option = [](std::string_view name, const std::vector<std::size_t>& widths) {
    return widths.empty() ? std::string() : format_text("encoder.{}={} ", name, join_widths(widths, "-"));
  };
  check_memory_limit(
      sizeof(float) * (parameter_floats + (row_count * static_cast<double>(floats_per_row))),
      format_text("{}{}{}encoder.latent={} encoder.batch={} with {} inputs (encoder.top_values={})",
                  format_option("layers", encoder_layers), format_option("decoder_layers", decoder_layers),
                  format_option("adversary_layers", adversary_layers), latent, batch, input_width, top_values));
}

}  // namespace dialgym::autoencoders
