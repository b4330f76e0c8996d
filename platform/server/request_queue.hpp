// The requests that wait for a worker thread: bounded in bytes, and served round-robin.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dialgym::host::server {

struct QueuedRequest {
  std::uint64_t connection_id = 0;
  std::string client_key;
  std::string body;
};

class RequestQueue {
 public:
  static constexpr std::size_t max_bytes = 16 << 20;

  bool empty() const { return entries_.empty(); }

  // Groups take turns, so the backlog of one delays another by at most one request.
  void push(std::string group, QueuedRequest request) {
    std::uint64_t round = current_round_;
    for (const Entry& entry : entries_) {
      if (entry.group == group) round = std::max(round, entry.round + 1);
    }
    byte_count_ += entry_overhead_bytes + request.body.size();
    entries_.push_back({round, std::move(group), std::move(request)});
  }

  QueuedRequest pop() {
    const auto next = std::ranges::min_element(entries_, {}, &Entry::round);
    current_round_ = next->round;
    return extract_request(next);
  }

  // Removes the largest request if the queue holds more than max_bytes.
  std::optional<QueuedRequest> pop_excess() {
    if (byte_count_ <= max_bytes) return std::nullopt;
    return extract_request(
        std::ranges::max_element(entries_, {}, [](const Entry& entry) { return entry.request.body.size(); }));
  }

 private:
  static constexpr std::size_t entry_overhead_bytes = 1024;

  struct Entry {
    std::uint64_t round;
    std::string group;
    QueuedRequest request;
  };

  QueuedRequest extract_request(std::vector<Entry>::iterator entry) {
    QueuedRequest request = std::move(entry->request);
    entries_.erase(entry);
    byte_count_ -= entry_overhead_bytes + request.body.size();
    return request;
  }

  std::vector<Entry> entries_;
  std::size_t byte_count_ = 0;
  std::uint64_t current_round_ = 0;
};

}  // namespace dialgym::host::server
