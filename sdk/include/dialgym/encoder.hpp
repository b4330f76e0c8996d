// Writing an encoder: derive from Encoder or TrainableEncoder, take a `const Setup&` in the constructor,
// and export the class with encoder<T>(). Report an error by throwing.
// A class that learned from dialogues before the run also defines `std::size_t get_pretraining_dialogues() const`;
// see abi/pretrained.h. One that replaces the task's belief tracker also defines
// `void track(const EncoderBatch& batch, Rows<float> beliefs) const`; see abi/tracking.h.
#pragma once

#include <concepts>
#include <memory>
#include <span>

#include "abi/encoder_training.h"
#include "abi/pretrained.h"
#include "abi/tracking.h"
#include "bytes.hpp"
#include "error.hpp"
#include "plugin.hpp"
#include "rows.hpp"

namespace dialgym {

// One turn of each of several dialogues; see dg_encoder_batch.
struct EncoderBatch {
  std::size_t count;
  Rows<const float> observations;
  std::span<const std::int32_t> previous_actions;
  dg_heard_turns heard;
  Rows<float> memory;
  Rows<float> features;
};

// Every training turn so far; see dg_training_turns.
struct TrainingTurns {
  std::size_t count;
  std::size_t first_new;
  std::span<const std::size_t> dialogue_offsets;  // One more than there are dialogues.
  SparseRows observations;
  SparseRows clean_targets;
  dg_heard_turns heard;
  std::span<const std::int32_t> actions;
};

class Encoder {
 public:
  virtual ~Encoder() = default;

  // `{.width = 50}` is enough; labels and groups let a policy use the features' structure.
  virtual Layout features() const = 0;
  // Floats that the host keeps for each dialogue.
  virtual std::size_t memory_width() const { return 0; }
  // Called from several threads at once.
  virtual void encode(const EncoderBatch& batch) const = 0;
};

// See abi/encoder_training.h.
class TrainableEncoder : public Encoder {
 public:
  virtual std::size_t turns_until_update() const = 0;
  virtual void train(const TrainingTurns& turns, Metrics metrics) = 0;
  virtual void save(Writer& writer) const = 0;
  virtual void load(Reader& reader) = 0;
};

namespace detail {

struct EncoderHandle {
  std::unique_ptr<Encoder> encoder;
  std::size_t input_width;
  std::size_t memory_width = encoder->memory_width();
  AbiLayout features{encoder->features()};

  static const EncoderHandle& of(const dg_encoder* handle) { return *reinterpret_cast<const EncoderHandle*>(handle); }
  static TrainableEncoder& trainable(const dg_encoder* handle) {
    return static_cast<TrainableEncoder&>(*of(handle).encoder);
  }
  EncoderBatch view(const dg_encoder_batch& batch) const {
    return {batch.count,
            Rows<const float>(batch.observations, batch.count, input_width),
            std::span(batch.previous_actions, batch.count),
            batch.heard,
            Rows<float>(batch.memory, batch.count, memory_width),
            Rows<float>(batch.features, batch.features == nullptr ? 0 : batch.count, features.get()->width)};
  }
};

template <class T>
inline constexpr dg_encoder_functions encoder_functions{
    .size = sizeof(dg_encoder_functions),
    .create =
        [](const dg_setup* setup, dg_encoder** handle, dg_error* error) {
          return guarded(error, [&] {
            *handle = reinterpret_cast<dg_encoder*>(
                new EncoderHandle{std::make_unique<T>(from_abi(*setup)), setup->input->width});
          });
        },
    .destroy = [](dg_encoder* handle) { delete &EncoderHandle::of(handle); },
    .features = [](const dg_encoder* handle) { return EncoderHandle::of(handle).features.get(); },
    .memory_width = [](const dg_encoder* handle) { return EncoderHandle::of(handle).memory_width; },
    .encode =
        [](const dg_encoder* handle, const dg_encoder_batch* batch, dg_error* error) {
          const EncoderHandle& self = EncoderHandle::of(handle);
          return guarded(error, [&] { self.encoder->encode(self.view(*batch)); });
        },
};

template <class T>
inline constexpr dg_tracking_functions tracking_functions{
    .size = sizeof(dg_tracking_functions),
    .track =
        [](const dg_encoder* handle, const dg_encoder_batch* batch, float* beliefs, dg_error* error) {
          const EncoderHandle& self = EncoderHandle::of(handle);
          return guarded(error, [&] {
            static_cast<const T&>(*self.encoder)
                .track(self.view(*batch), Rows<float>(beliefs, batch->count, self.input_width));
          });
        },
};

inline constexpr dg_encoder_training_functions encoder_training_functions{
    .size = sizeof(dg_encoder_training_functions),
    .turns_until_update =
        [](const dg_encoder* handle) { return EncoderHandle::trainable(handle).turns_until_update(); },
    .train =
        [](dg_encoder* handle, const dg_training_turns* turns, dg_metrics metrics, dg_error* error) {
          return guarded(error, [&] {
            EncoderHandle::trainable(handle).train(
                {turns->count, turns->first_new, std::span(turns->dialogue_offsets, turns->dialogue_count + 1),
                 SparseRows{turns->observations}, SparseRows{turns->clean_targets}, turns->heard,
                 std::span(turns->actions, turns->count)},
                Metrics(metrics));
          });
        },
    .save = [](const dg_encoder* handle, dg_sink bytes,
               dg_error* error) { return save(EncoderHandle::trainable(handle), bytes, error); },
    .load = [](dg_encoder* handle, const void* bytes, std::size_t count,
               dg_error* error) { return load(EncoderHandle::trainable(handle), bytes, count, error); },
};

}  // namespace detail

template <std::derived_from<Encoder> T>
Plugin encoder(About about) {
  Plugin plugin{DG_PLUGIN_ENCODER, std::move(about), &detail::encoder_functions<T>};
  if constexpr (std::derived_from<T, TrainableEncoder>) {
    plugin.extensions.push_back({DG_EXTENSION_ENCODER_TRAINING, &detail::encoder_training_functions});
  }
  // A released encoder may have a member `track` of its own, with other parameters.
  if constexpr (requires(const T& encoder, EncoderBatch batch, Rows<float> beliefs) {
                  encoder.track(batch, beliefs);
                }) {
    plugin.extensions.push_back({DG_EXTENSION_TRACKING, &detail::tracking_functions<T>});
  }
  if constexpr (requires { &T::get_pretraining_dialogues; }) {
    static constexpr dg_pretrained_functions table{sizeof table, [](const void* instance) -> std::size_t {
                                                     const Encoder& base =
                                                         *static_cast<const detail::EncoderHandle*>(instance)->encoder;
                                                     return static_cast<const T&>(base).get_pretraining_dialogues();
                                                   }};
    plugin.extensions.push_back({DG_EXTENSION_PRETRAINED, &table});
  }
  return plugin;
}

}  // namespace dialgym
