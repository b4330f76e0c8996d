// Saving and loading a plugin's state, and reporting figures of its training.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "abi/base.h"
#include "error.hpp"

namespace dialgym {

// A sink that appends to a std::string.
dg_sink sink_into(auto& text) {
  return {&text, [](void* context, const void* bytes, std::size_t count) {
            static_cast<decltype(&text)>(context)->append(static_cast<const char*>(bytes), count);
          }};
}

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

class Writer {
 public:
  explicit Writer(dg_sink sink) : sink_(sink) {}

  void value(const Plain auto& item) { sink_.write(sink_.context, &item, sizeof item); }

  template <std::ranges::contiguous_range Items>
    requires Plain<std::ranges::range_value_t<Items>>
  void array(const Items& items) {
    const std::span view(items);
    value(std::uint64_t{view.size()});
    sink_.write(sink_.context, view.data(), view.size_bytes());
  }

 private:
  dg_sink sink_;
};

// Reads what a Writer wrote, in the same order. Throws BadInput where the bytes cannot be that.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : left_(bytes) {}

  template <Plain T>
  T value() {
    T item;
    take(std::span<T>(&item, 1));
    return item;
  }

  template <Plain T>
  std::vector<T> array() {
    const auto count = value<std::uint64_t>();
    if (count > left_.size() / sizeof(T)) throw BadInput("the saved state is cut off");
    std::vector<T> items(count);
    take(std::span(items));
    return items;
  }

  // Reads an array whose length is known.
  void array_into(std::ranges::contiguous_range auto&& items) {
    const std::span view(items);
    if (const auto count = value<std::uint64_t>(); count != view.size()) {
      throw BadInput("the saved state has {} numbers where {} belong", count, view.size());
    }
    take(view);
  }

 private:
  template <Plain T, std::size_t Extent>
  void take(std::span<T, Extent> items) {
    if (items.size_bytes() > left_.size()) throw BadInput("the saved state is cut off");
    if (!items.empty()) std::memcpy(items.data(), left_.data(), items.size_bytes());
    left_ = left_.subspan(items.size_bytes());
  }

  std::span<const std::byte> left_;
};

class Metrics {
 public:
  explicit Metrics(dg_metrics sink = {}) : sink_(sink) {}

  void record(const char* name, double value) const {
    if (sink_.record != nullptr) sink_.record(sink_.context, name, value);
  }

 private:
  dg_metrics sink_;
};

namespace detail {

dg_status save(const auto& plugin, dg_sink bytes, dg_error* error) {
  Writer writer(bytes);
  return guarded(error, [&] { plugin.save(writer); });
}

dg_status load(auto& plugin, const void* bytes, std::size_t count, dg_error* error) {
  Reader reader({static_cast<const std::byte*>(bytes), count});
  return guarded(error, [&] { plugin.load(reader); });
}

}  // namespace detail
}  // namespace dialgym
