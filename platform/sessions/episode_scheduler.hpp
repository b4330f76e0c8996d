// Assigns dialogues, by their seeds, to a session's environments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <dialgym/bytes.hpp>

#include "platform/runtime/env/dialogue_record.hpp"
#include "platform/runtime/env/seeds.hpp"
#include "request_error.hpp"

namespace dialgym::host::sessions {

// From the operating system's generator.
std::uint64_t generate_secret_number();

// The seed of one environment of a batch. A derived one has 53 bits, so that `dialgym run --seed` accepts it.
constexpr std::uint64_t get_env_seed(std::uint64_t batch_seed, std::size_t env_index) {
  constexpr std::uint64_t stream_index = 16;  // Distinct from those of seeds.hpp.
  return env_index == 0 ? batch_seed : derive_seed(derive_seed(batch_seed, stream_index), env_index) >> 11;
}

class EpisodeScheduler {
 public:
  explicit EpisodeScheduler(Split split) : split_(split) {}
  virtual ~EpisodeScheduler() = default;

  Split split() const { return split_; }
  // Whether these are test dialogues, which the client may not seed, abort or see the hidden state of.
  bool is_scored() const { return split_ == Split::test; }
  // The seed of the environment's next dialogue, or nothing if none remains.
  virtual std::optional<std::uint64_t> schedule_next(std::size_t env_index) = 0;
  // Not for a scored session.
  virtual void reseed(std::size_t /*env_index*/, std::uint64_t /*seed*/) {}
  virtual void record_episode(std::size_t /*env_index*/, const DialogueRecord& /*record*/) {}
  // `agent_description`, unless empty, is a JSON object to store in the result.
  virtual std::string make_result_reply(std::string_view /*agent_description*/) {
    throw RequestError("bad_request", "only a scored session has a result");
  }

  // Each environment's position in its stream.
  virtual void save(Writer& /*writer*/) const { throw RequestError("forbidden", "a scored session cannot be copied"); }
  virtual void load(Reader& /*reader*/) { throw RequestError("forbidden", "a scored session cannot be restored"); }

 private:
  Split split_;
};

// An environment with seed s plays the training or validation dialogues of `dialgym run --seed s`, in order.
class StreamScheduler : public EpisodeScheduler {
 public:
  // With random seeds.
  StreamScheduler(Split split, std::size_t env_count);

  std::optional<std::uint64_t> schedule_next(std::size_t env_index) override {
    return get_dialogue_seed(streams_[env_index].seed, split(), streams_[env_index].episode_count++);
  }
  void reseed(std::size_t env_index, std::uint64_t seed) override { streams_[env_index] = {seed}; }
  void save(Writer& writer) const override { writer.array(streams_); }
  void load(Reader& reader) override { reader.array_into(streams_); }

 private:
  struct Stream {
    std::uint64_t seed;
    std::uint64_t episode_count = 0;
  };
  std::vector<Stream> streams_;
};

}  // namespace dialgym::host::sessions
