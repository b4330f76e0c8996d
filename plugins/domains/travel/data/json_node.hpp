// A value in a JSON document that knows its path, for error messages.
#pragma once

#include <string>
#include <string_view>

#include <simdjson.h>

#include <dialgym/error.hpp>

namespace dialgym::data {

// Refers to its parent, which must outlive it.
class JsonNode {
 public:
  JsonNode(simdjson::dom::element root, std::string_view source) : value_(root), key_(source) {}

  [[noreturn]] void throw_error(std::string_view cause) const {
    throw BadInput("{}{}: {}", format_path(), parent_ == nullptr ? " is not Frames" : "", cause);
  }

  bool has(std::string_view key) const { return object()[key].error() == simdjson::SUCCESS; }

  JsonNode operator[](std::string_view key) const& {
    simdjson::dom::element member;
    if (object()[key].get(member) != simdjson::SUCCESS) throw_error(format_text("'{}' is missing", key));
    return {member, this, key, 0};
  }
  JsonNode operator[](std::string_view key) && = delete;

  void for_each(const auto& visit) const {
    std::size_t index = 0;
    for (const simdjson::dom::element item : get_as<simdjson::dom::array>("a list"))
      visit(JsonNode(item, this, {}, index++));
  }

  void for_each_member(const auto& visit) const {
    for (const auto [key, member] : object()) visit(key, JsonNode(member, this, key, 0));
  }

  std::string_view text() const { return get_as<std::string_view>("a string"); }
  double number() const { return get_as<double>("a number"); }
  simdjson::dom::element value() const { return value_; }

 private:
  JsonNode(simdjson::dom::element value, const JsonNode* parent, std::string_view key, std::size_t index)
      : value_(value), parent_(parent), key_(key), index_(index) {}

  template <class T>
  T get_as(std::string_view expected_type) const {
    T result{};
    if (value_.get(result) != simdjson::SUCCESS) throw_error(format_text("expected {}", expected_type));
    return result;
  }

  simdjson::dom::object object() const { return get_as<simdjson::dom::object>("an object"); }

  std::string format_path() const {
    if (parent_ == nullptr) return std::string(key_);
    const std::string segment = key_.empty() ? format_text("[{}]", index_) : format_text(".{:.80}", key_);
    return parent_->format_path() + (parent_->parent_ == nullptr ? ", at " : "") + segment;
  }

  simdjson::dom::element value_;
  const JsonNode* parent_ = nullptr;
  std::string_view key_;
  std::size_t index_ = 0;
};

}  // namespace dialgym::data
