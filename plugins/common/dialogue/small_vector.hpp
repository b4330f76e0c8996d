// A vector of trivially copyable elements, with the first N stored inline. Unlike Boost's, it copies its inline
// elements as one block of fixed size, which takes no loop and no call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <type_traits>

namespace dialgym::dialogue {

template <class T, std::size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  SmallVector() = default;
  SmallVector(std::initializer_list<T> elements) { assign(elements); }
  SmallVector(const SmallVector& other) { *this = other; }
  SmallVector& operator=(const SmallVector& other) {
    if (other.size_ <= N) [[likely]] {
      std::array<std::byte, sizeof inline_elements_> block;
      std::memcpy(block.data(), other.data_, block.size());
      std::memcpy(static_cast<void*>(data_), block.data(), block.size());
      size_ = other.size_;
    } else if (this != &other) {
      assign(other);
    }
    return *this;
  }
  ~SmallVector() { release_storage(); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  auto* begin(this auto&& self) { return self.data(); }
  auto* end(this auto&& self) { return self.data() + self.size_; }
  auto& operator[](this auto&& self, std::size_t index) { return self.data()[index]; }
  auto& front(this auto&& self) { return self[0]; }
  auto& back(this auto&& self) { return self[self.size_ - 1]; }

  void clear() { size_ = 0; }
  // Also frees the heap storage, so that one long dialogue does not cost every later one a cache miss.
  void reset() {
    release_storage();
    data_ = inline_elements_;
    size_ = 0;
    capacity_ = N;
  }
  void push_back(T element) {
    if (size_ == capacity_) [[unlikely]]
      grow_storage(size_ + 1);
    data_[size_++] = element;
  }
  void emplace_back(auto... arguments) { push_back(T(arguments...)); }
  void pop_back() { --size_; }
  void erase(T* first, T* last) { size_ = static_cast<std::uint32_t>(std::copy(last, end(), first) - data_); }
  void erase(T* position) { erase(position, position + 1); }

  void assign(std::span<const T> elements) {
    if (elements.size() > capacity_) grow_storage(elements.size());
    size_ = static_cast<std::uint32_t>(elements.size());
    std::ranges::copy(elements, data_);
  }
  void assign(std::size_t count, T element) {
    if (count > capacity_) grow_storage(count);
    size_ = static_cast<std::uint32_t>(count);
    std::ranges::fill(*this, element);
  }
  // Without a check of the capacity.
  void assign_elements(std::same_as<T> auto... elements) {
    static_assert(sizeof...(elements) <= N);
    [[maybe_unused]] T* next = data_;
    ((*next++ = elements), ...);
    size_ = sizeof...(elements);
  }

  friend bool operator==(const SmallVector& left, const SmallVector& right) { return std::ranges::equal(left, right); }

 private:
  [[gnu::noinline, gnu::cold]] void grow_storage(std::size_t min_capacity) {
    const std::size_t capacity = std::max(min_capacity, 2UZ * capacity_);
    T* const storage = new T[capacity]();
    std::ranges::copy(*this, storage);
    release_storage();
    data_ = storage;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void release_storage() {
    if (capacity_ > N) delete[] data_;
  }

  T* data_ = inline_elements_;  // All `capacity_` elements are initialized, so that any of them may be read.
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  T inline_elements_[N]{};
};

}  // namespace dialgym::dialogue
