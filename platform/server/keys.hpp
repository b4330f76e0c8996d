// CURVE key files.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace dialgym::host::server {

using CurveKey = std::array<std::uint8_t, 32>;

// 40 characters of Z85.
std::string encode_key(const CurveKey& key);

// Writes STEM.public and STEM.secret, which only its owner can read. Throws BadInput if either exists.
void write_key_pair(const std::filesystem::path& stem);

// These throw BadInput.
CurveKey read_secret_key(const std::filesystem::path& file);
std::vector<CurveKey> read_public_keys(const std::filesystem::path& file);

}  // namespace dialgym::host::server
