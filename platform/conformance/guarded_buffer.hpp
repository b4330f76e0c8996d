#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include <dialgym/format.hpp>

#include "check_reporter.hpp"

namespace dialgym::host {

// A buffer that detects out-of-bounds writes and unwritten entries. It and its guard zones are filled with a sentinel,
// which as a float is finite, and so large that adding to it does not change it.
template <class T>
class GuardedBuffer {
 public:
  explicit GuardedBuffer(std::size_t size)
      : size_(size), storage_(static_cast<T*>(::operator new(capacity() * sizeof(T), alignment))) {
    std::memset(storage_.get(), sentinel_byte, capacity() * sizeof(T));
  }

  T* data() { return storage_.get() + guard_size; }
  std::span<T> values() { return {data(), size_}; }

  // `name` is for the error message, such as "its features".
  void check_guard_zones(std::string_view name) const {
    const bool has_underrun = !is_unmodified(0, guard_size);
    if (has_underrun || !is_unmodified(guard_size + size_, capacity())) {
      throw ConformanceError(
          format_text("the plugin wrote {} of {}, a buffer of {} entries",
                      has_underrun ? "before the start" : "past the end", name, size_),
          "Write only as many entries as were declared, for each row; check the widths and loop bounds.");
    }
  }

  // Returns a copy of the values. Throws unless every entry was written, and nothing else.
  std::vector<T> read_checked(std::string_view name, std::size_t row_width) {
    check_guard_zones(name);
    if (const auto unwritten = std::ranges::find(values(), sentinel); unwritten != values().end()) {
      const auto index = static_cast<std::size_t>(unwritten - values().begin());
      throw ConformanceError(
          format_text("the plugin left entry {} of {} unwritten, in row {}", index % row_width, name,
                      index / row_width),
          "Assign every entry of every row in each call, zeros included: the buffer is not zero-initialized.");
    }
    return {data(), data() + size_};
  }

 private:
  static constexpr std::size_t guard_size = 1024;
  static constexpr unsigned char sentinel_byte = 0x7e;
  static constexpr T sentinel = [] {
    std::array<unsigned char, sizeof(T)> bytes{};
    bytes.fill(sentinel_byte);
    return std::bit_cast<T>(bytes);
  }();

  // Fixed, since vectorized sums round differently at different alignments.
  static constexpr std::align_val_t alignment{64};

  struct Deleter {
    void operator()(T* storage) const { ::operator delete(storage, alignment); }
  };

  std::size_t capacity() const { return 2 * (size_ + guard_size); }

  // The first byte is the sentinel's, and each byte equals the next.
  bool is_unmodified(std::size_t begin, std::size_t end) const {
    const auto* bytes = reinterpret_cast<const unsigned char*>(storage_.get() + begin);
    return *bytes == sentinel_byte && std::memcmp(bytes, bytes + 1, ((end - begin) * sizeof(T)) - 1) == 0;
  }

  std::size_t size_;
  std::unique_ptr<T, Deleter> storage_;
};

}  // namespace dialgym::host
