// The reply to a reset or a step, in each format of docs/protocol.md.
#pragma once

#include <string>
#include <vector>

#include "platform/sessions/session_envs.hpp"

namespace dialgym::host::server {

using namespace sessions;  // The server is a transport for these.

// Reuses its buffers, and keeps the last reply. The JSON format is written directly because it runs on every step:
// nlohmann::json took 2.5 times as long for an observation of 264 entries.
class StepReplyWriter {
 public:
  explicit StepReplyWriter(Format format) : format_(format) {}

  void write_reply(const SessionEnvs& envs, std::uint64_t sequence);
  const std::string& reply() const { return reply_; }

 private:
  void write_json(const SessionEnvs& envs);
  void write_arrays(const SessionEnvs& envs);
  void write_sparse_observations(const SessionEnvs& envs);

  Format format_;
  std::string reply_;
  std::vector<float> values_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace dialgym::host::server
