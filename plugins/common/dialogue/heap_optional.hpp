// An optional value on the heap, for state that most environments never use. Copies are deep.
#pragma once

#include <memory>

namespace dialgym::dialogue {

template <class T>
class HeapOptional {
 public:
  HeapOptional() = default;
  HeapOptional(const HeapOptional& other) { *this = other; }
  HeapOptional& operator=(const HeapOptional& other) {
    if (this == &other) return *this;
    if (*this && other) {
      *value_ = *other;
    } else {
      value_ = other ? std::make_unique<T>(*other) : nullptr;
    }
    return *this;
  }

  explicit operator bool() const { return value_ != nullptr; }
  T& operator*() const { return *value_; }
  T* operator->() const { return value_.get(); }
  T& emplace(const auto&... arguments) { return *(value_ = std::make_unique<T>(arguments...)); }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace dialgym::dialogue
