#include "serve/gate.h"

#include <openssl/crypto.h>
#include <strings.h>

namespace keener::serve {

void Gate::authenticate(std::string_view authorization) const {
  const std::string& token = settings.token;
  if (token.empty()) return;
  constexpr std::string_view scheme = "Bearer ";
  if (authorization.size() < scheme.size() ||
      strncasecmp(authorization.data(), scheme.data(), scheme.size()) != 0) {
    refuse(Status::unauthenticated, "this server needs the header 'Authorization: Bearer TOKEN'");
  }
  const std::string_view given = authorization.substr(
      std::min(authorization.find_first_not_of(' ', scheme.size()), authorization.size()));
  if (given.size() != token.size() ||
      CRYPTO_memcmp(given.data(), token.data(), given.size()) != 0) {
    refuse(Status::unauthenticated, "the bearer token is wrong");
  }
}

}  // namespace keener::serve
