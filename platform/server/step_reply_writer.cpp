#include "step_reply_writer.hpp"

#include <array>
#include <bit>
#include <charconv>

#include <nlohmann/json.hpp>
#include <xsimd/xsimd.hpp>

namespace dialgym::host::server {
namespace {

// Fixed, so that a client can find the arrays without parsing it.
constexpr std::size_t header_bytes = 32;

void append_bytes(std::string& reply, const auto& values) {
  const std::span bytes = std::as_bytes(std::span(values));
  reply.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void append_number(std::string& reply, auto number) {
  std::array<char, 32> digits;
  reply.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_list(std::string& reply, std::size_t count, const auto& append_entry) {
  reply += '[';
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) reply += ',';
    append_entry(index);
  }
  reply += ']';
}

void append_numbers(std::string& reply, const auto& numbers) {
  append_list(reply, numbers.size(), [&](std::size_t index) { append_number(reply, numbers[index]); });
}

// A bit for each of up to 64 entries, set unless all the entry's bits are zero.
std::uint64_t get_nonzero_bitmask(std::span<const float> entries) {
  std::uint64_t bits = 0;
  std::size_t index = 0;
  using FloatBatch = xsimd::batch<float>;
  for (; index + FloatBatch::size <= entries.size(); index += FloatBatch::size) {
    const auto words = xsimd::bitwise_cast<std::uint32_t>(FloatBatch::load_unaligned(&entries[index]));
    bits |= (words != 0U).mask() << index;
  }
  for (; index < entries.size(); ++index)
    bits |= std::uint64_t{std::bit_cast<std::uint32_t>(entries[index]) != 0} << index;
  return bits;
}

}  // namespace

void StepReplyWriter::write_reply(const SessionEnvs& envs, std::uint64_t sequence) {
  reply_ = R"({"seq":)";
  append_number(reply_, sequence);
  if (format_ == Format::json) {
    write_json(envs);
  } else {
    write_arrays(envs);
  }
}

void StepReplyWriter::write_json(const SessionEnvs& envs) {
  const auto append_key = [&](std::string_view name) -> std::string& {
    return reply_.append(",\"").append(name) += "\":";
  };
  const auto append_flags = [&](std::string_view name, const std::vector<std::uint8_t>& values) {
    append_list(append_key(name), values.size(),
                [&](std::size_t index) { reply_ += values[index] != 0 ? "true" : "false"; });
  };
  const StepOutcomes& outcomes = envs.outcomes();
  append_numbers(append_key("rewards"), outcomes.rewards);
  append_numbers(append_key("failures"), outcomes.failures);
  append_flags("done", outcomes.done);
  append_flags("success", outcomes.success);
  append_flags("running", outcomes.running);
  if (envs.text() != nullptr) {
    append_flags("tool_errors", outcomes.tool_errors);
    append_numbers(append_key("turn_counts"), outcomes.turn_counts);
    append_list(append_key("observations"), envs.row_count(),
                [&](std::size_t row) { reply_ += dump_json(envs.text_observation(row)); });
    reply_ += '}';
    return;
  }
  append_list(append_key("masks"), envs.row_count(), [&](std::size_t row) { append_numbers(reply_, envs.mask(row)); });
  append_list(append_key("observations"), envs.row_count(),
              [&](std::size_t row) { append_numbers(reply_, envs.observation(row)); });
  reply_ += '}';
}

void StepReplyWriter::write_arrays(const SessionEnvs& envs) {
  reply_ += '}';
  reply_.resize(header_bytes - 1, ' ');
  reply_ += '\0';
  const StepOutcomes& outcomes = envs.outcomes();
  append_bytes(reply_, outcomes.rewards);
  append_bytes(reply_, outcomes.failures);
  for (const auto* flags : {&outcomes.done, &outcomes.success, &outcomes.running}) append_bytes(reply_, *flags);
  const std::size_t row_count = envs.row_count();
  for (std::size_t row = 0; row < row_count; ++row) append_bytes(reply_, envs.mask(row));
  reply_.append(-reply_.size() % alignof(float), '\0');
  if (format_ == Format::sparse) {
    write_sparse_observations(envs);
  } else {
    for (std::size_t row = 0; row < row_count; ++row) append_bytes(reply_, envs.observation(row));
  }
}

void StepReplyWriter::write_sparse_observations(const SessionEnvs& envs) {
  constexpr std::size_t block_size = 64;
  const std::size_t width = envs.width();
  std::size_t count = 0;
  for (std::size_t row = 0, row_count = envs.row_count(); row < row_count; ++row) {
    if (values_.size() < count + width) {
      values_.resize(count + width);
      positions_.resize(count + width);
    }
    const std::span<const float> entries = envs.observation(row);
    for (std::size_t first = 0; first < width; first += block_size) {
      std::uint64_t bits = get_nonzero_bitmask(entries.subspan(first, std::min(block_size, width - first)));
      for (; bits != 0; bits &= bits - 1) {
        const std::size_t entry = first + static_cast<std::size_t>(std::countr_zero(bits));
        values_[count] = entries[entry];
        positions_[count++] = static_cast<std::uint32_t>((row * width) + entry);
      }
    }
  }
  append_bytes(reply_, std::span(positions_).first(count));
  append_bytes(reply_, std::span(values_).first(count));
}

}  // namespace dialgym::host::server
