#include "net/pem.h"

#include <openssl/pem.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace keener::net {
namespace {

using Stream = Owned<BIO, BIO_free>;

constexpr std::size_t max_file_bytes = 1 << 20;
constexpr std::string_view expected_form =
    "it must be PEM, which is ASCII text from a line '-----BEGIN ...' to a line '-----END ...'";

Stream stream_over(std::string_view text) {
  return Stream(
      must(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size()))));
}

template <typename Write>
std::string text_from(const Write& write) {
  const Stream stream(must(BIO_new(BIO_s_mem())));
  must(write(stream.get()));
  std::string text(BIO_ctrl_pending(stream.get()), '\0');
  BIO_read(stream.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

struct Unlocking {
  std::optional<std::string_view> passphrase;
  bool was_needed = false;
};

/// Without a callback, OpenSSL would ask on the terminal by itself.
int give_passphrase(char* buffer, int capacity, int /*is_writing*/, void* state) {
  Unlocking& unlocking = *static_cast<Unlocking*>(state);
  unlocking.was_needed = true;
  if (!unlocking.passphrase || std::ssize(*unlocking.passphrase) > capacity) return -1;
  std::ranges::copy(*unlocking.passphrase, buffer);
  return static_cast<int>(unlocking.passphrase->size());
}

Key try_key(std::string_view pem, Unlocking& unlocking) {
  Key key(PEM_read_bio_PrivateKey(stream_over(pem).get(), nullptr, give_passphrase, &unlocking));
  ERR_clear_error();
  return key;
}

}  // namespace

std::string read_pem_file(const std::filesystem::path& path) {
  const Stream file(BIO_new_file(path.c_str(), "rbe"));
  std::string text(max_file_bytes + 1, '\0');
  const int size = file ? BIO_read(file.get(), text.data(), static_cast<int>(text.size())) : -1;
  const int cause = errno;
  if (size < 0 || (size == 0 && !BIO_eof(file.get()))) {
    ERR_clear_error();
    fail(ErrorKind::file, "cannot read '{}': {}", path.string(),
         std::generic_category().message(cause));
  }
  if (size == std::ssize(text)) {
    fail(ErrorKind::invalid_input, "'{}' is over {} MiB, so it is no key or certificate",
         path.string(), max_file_bytes >> 20);
  }
  text.resize(size);
  return text;
}

Certificates read_certificates(std::string_view pem) {
  const Stream stream = stream_over(pem);
  Certificates certificates;
  Unlocking none;
  while (X509* next = PEM_read_bio_X509(stream.get(), nullptr, give_passphrase, &none)) {
    certificates.emplace_back(next);
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!reached_end) fail(ErrorKind::invalid_input, "a certificate in it is damaged or cut short");
  if (certificates.empty()) {
    fail(ErrorKind::invalid_input, "it holds no certificate; {}", expected_form);
  }
  return certificates;
}

bool has_encrypted_key(std::string_view pem) {
  Unlocking unlocking;
  try_key(pem, unlocking);
  return unlocking.was_needed;
}

Key read_key(std::string_view pem, std::optional<std::string_view> passphrase) {
  Unlocking unlocking{passphrase};
  if (Key key = try_key(pem, unlocking)) return key;
  if (unlocking.was_needed) fail(ErrorKind::invalid_input, "the password is wrong");
  fail(ErrorKind::invalid_input, "it holds no whole private key; {}", expected_form);
}

std::string to_pem(const X509& certificate) {
  return text_from([&](BIO* stream) { return PEM_write_bio_X509(stream, &certificate); });
}

std::string to_pem(const EVP_PKEY& key) {
  return text_from([&](BIO* stream) {
    return PEM_write_bio_PrivateKey(stream, &key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

}  // namespace keener::net
