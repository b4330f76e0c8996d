#include "json.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "files.hpp"
#include "json_errors.hpp"

namespace dialgym::host {
namespace {

constexpr std::size_t depth_limit = 64;

// Makes a value of the parser's events. The library's own builder takes quadratic time in the members of an object
// and, once a callback limits its depth, in the objects of a list.
class ValueBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit ValueBuilder(std::string_view source) : source_(source) {
    values_.reserve(16);
    keys_.reserve(8);
  }

  Json take() { return std::move(values_.back()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const std::string& /*text*/) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool start_object(std::size_t /*size*/) override { return open(); }

  bool key(std::string& name) override {
    keys_.push_back(name);
    return true;
  }

  bool end_array() override {
    const auto items = get_open_members();
    return close(Json::array_t(std::move_iterator(items.begin()), std::move_iterator(items.end())));
  }

  bool end_object() override {
    const auto values = get_open_members();
    const auto keys = std::span(keys_).last(values.size());
    require_distinct(keys);
    Json::object_t members;
    members.reserve(values.size());
    for (std::size_t index = 0; index < values.size(); ++index)
      members.emplace_back(std::move(keys[index]), std::move(values[index]));
    keys_.resize(keys_.size() - keys.size());
    return close(std::move(members));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw BadInput("{} is not valid JSON in UTF-8: {}", source_, get_json_error_message(error));
  }

 private:
  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (depth_ == depth_limit) throw BadInput("{} is nested deeper than the limit of {}", source_, depth_limit);
    starts_[depth_++] = values_.size();
    return true;
  }

  std::span<Json> get_open_members() { return std::span(values_).subspan(starts_[depth_ - 1]); }

  bool close(Json whole) {
    values_.resize(starts_[--depth_]);
    return add(std::move(whole));
  }

  // JSON parsers differ in which of two equal keys they take.
  void require_distinct(std::span<const std::string> keys) {
    sorted_.assign(keys.begin(), keys.end());
    std::ranges::sort(sorted_);
    if (const auto duplicate = std::ranges::adjacent_find(sorted_); duplicate != sorted_.end()) {
      throw BadInput("{} has the key '{:.100}' twice", source_, *duplicate);
    }
  }

  std::string_view source_;
  // The members of all lists and objects that are open, and where those of each start.
  std::vector<Json> values_;
  std::vector<std::string> keys_;
  std::array<std::size_t, depth_limit> starts_{};
  std::size_t depth_ = 0;
  std::vector<std::string_view> sorted_;
};

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  ValueBuilder builder(source);
  Json::sax_parse(text, &builder);
  return builder.take();
}

Json read_json(const std::filesystem::path& path) { return parse_json(read_file(path, 256 * megabyte), path.string()); }

std::string dump_json(const Json& json, bool indented) {
  return json.dump(indented ? 1 : -1, ' ', false, Json::error_handler_t::replace);
}

void write_json(const std::filesystem::path& path, const Json& json) {
  write_atomically(path, dump_json(json, true) + '\n');
}

}  // namespace dialgym::host
