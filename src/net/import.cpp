#include "net/import.h"

#include <span>

#include "base/in_file.h"
#include "net/certificate.h"
#include "net/pem.h"

namespace keener::net {
namespace {

Certificates certificates_in(const std::filesystem::path& path) {
  const std::string text = read_pem_file(path);
  return in_file(path, [&] { return read_certificates(text); });
}

Key key_in(const std::filesystem::path& path, const std::function<std::string()>& ask_passphrase) {
  const std::string text = read_pem_file(path);
  if (!has_encrypted_key(text)) return in_file(path, [&] { return read_key(text); });
  std::string passphrase = ask_passphrase();
  const auto wipe = [](std::string* secret) { OPENSSL_cleanse(secret->data(), secret->size()); };
  const std::unique_ptr<std::string, decltype(wipe)> wiper(&passphrase);
  return in_file(path, [&] { return read_key(text, passphrase); });
}

}  // namespace

Identity import_identity(const ImportFiles& files,
                         const std::function<std::string()>& ask_passphrase) {
  const Certificates chain = certificates_in(files.certificate);
  Identity identity{.chain = to_pem(*chain[0])};
  // A root that only comes along with the certificate is not trusted.
  for (const Certificate& link : std::span(chain).subspan(1)) {
    if (!is_root(*link)) identity.chain += to_pem(*link);
  }
  for (const Certificate& authority : certificates_in(files.authority)) {
    (is_root(*authority) ? identity.authorities : identity.chain) += to_pem(*authority);
  }
  if (identity.authorities.empty()) {
    fail(ErrorKind::invalid_input, "'{}' holds no root CA, whose certificate is self-signed",
         files.authority.string());
  }
  identity.key = to_pem(*key_in(files.key, ask_passphrase));
  with_context(
      [&] {
        return fmt::format("'{}', with key '{}' and CA '{}'", files.certificate.string(),
                           files.key.string(), files.authority.string());
      },
      [&] { check_identity(identity, Role::either); });
  return identity;
}

}  // namespace keener::net
