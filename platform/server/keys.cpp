#include "keys.hpp"

#include <sodium.h>
#include <zmq.h>

#include <sstream>

#include <boost/algorithm/string/erase.hpp>

#include <dialgym/error.hpp>

#include "platform/console/console.hpp"
#include "platform/runtime/support/atomic_file_writer.hpp"
#include "platform/runtime/support/files.hpp"

namespace dialgym::host::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t encoded_key_length = 40;
// Each line is labelled, because a public key would also work as a secret key, one that everybody knows.
constexpr std::string_view public_label = "dialgym-public-1";
constexpr std::string_view secret_label = "dialgym-secret-1";

void initialize_sodium() {
  if (sodium_init() < 0) throw std::runtime_error("cannot initialize libsodium");
}

std::vector<CurveKey> read_keys(const fs::path& file, std::string_view expected_label) {
  // Each of several concatenated files may start with a byte-order mark.
  std::istringstream lines(boost::erase_all_copy(read_file(file, megabyte), "\xEF\xBB\xBF"));
  std::vector<CurveKey> keys;
  std::string line;
  for (int line_number = 1; std::getline(lines, line); ++line_number) {
    std::string label;
    std::string encoded_key;
    std::istringstream words(line);
    words >> label >> encoded_key;
    if (label.empty() || label.starts_with('#')) continue;
    if (label != expected_label && (label == public_label || label == secret_label)) {
      throw BadInput("line {0} of {1} is a {2} key, expected a {3} key ('{4}'); give the file NAME.{3}", line_number,
                     file.string(), label == public_label ? "public" : "secret",
                     label == public_label ? "secret" : "public", expected_label);
    }
    if (label != expected_label || encoded_key.size() != encoded_key_length || encoded_key.contains('\0') ||
        zmq_z85_decode(keys.emplace_back().data(), encoded_key.c_str()) == nullptr) {
      throw BadInput("line {} of {} is invalid: expected '{}' and a Z85 key, in UTF-8, as `dialgym keys` writes it",
                     line_number, file.string(), expected_label);
    }
    // Concatenating a file that has no final line end puts the next file's key in this line's comment.
    if (std::string comment; std::getline(words, comment) && comment.contains(expected_label)) {
      throw BadInput("line {} of {} has more than one key; start each '{}' on a new line", line_number, file.string(),
                     expected_label);
    }
  }
  if (keys.empty()) throw BadInput("{} holds no key", file.string());
  return keys;
}

}  // namespace

std::string encode_key(const CurveKey& key) {
  std::array<char, encoded_key_length + 1> text{};
  zmq_z85_encode(text.data(), key.data(), key.size());
  return text.data();
}

void write_key_pair(const fs::path& stem) {
  if (!stem.has_filename()) {
    throw BadInput("NAME is '{}', expected a file name such as {}", stem.string(), (stem / "alice").string());
  }
  const fs::path public_file = stem.string() + ".public";
  const fs::path secret_file = stem.string() + ".secret";
  for (const fs::path& file : {public_file, secret_file}) {
    if (fs::exists(fs::symlink_status(file))) throw BadInput("{} exists; give another name", file.string());
  }
  initialize_sodium();
  CurveKey public_key;
  CurveKey secret_key;
  crypto_box_keypair(public_key.data(), secret_key.data());
  AtomicFileWriter secret_writer(secret_file, format_text("{} {}\n", secret_label, encode_key(secret_key)), 0600);
  AtomicFileWriter public_writer(
      public_file, format_text("{} {} {:?}\n", public_label, encode_key(public_key), stem.filename().string()));
  secret_writer.commit();
  public_writer.commit();
}

CurveKey read_secret_key(const fs::path& file) {
  initialize_sodium();
  const std::vector<CurveKey> keys = read_keys(file, secret_label);
  if (keys.size() > 1) throw BadInput("{} holds {} secret keys, expected one", file.string(), keys.size());
  if ((fs::status(file).permissions() & fs::perms::others_read) != fs::perms::none) {
    log_message("warning: the secret key {} is readable by other users; run chmod 600 on it", file.string());
  }
  return keys.front();
}

std::vector<CurveKey> read_public_keys(const fs::path& file) { return read_keys(file, public_label); }

}  // namespace dialgym::host::server
