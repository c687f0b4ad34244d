#include "cli/serve/gate_flags.h"

#include <algorithm>

#include "cli/address_flag.h"
#include "cli/model_flags.h"
#include "formats/data/text.h"
#include "net/pem.h"

namespace keener::cli {
namespace {

/// zlib and gRPC count in 32 bits.
constexpr std::size_t largest_body_limit = std::size_t{1} << 30;

template <typename Parse>
auto from_secret_file(const char* flag, const std::string& path, const Parse& parse) {
  const std::string text =
      with_context([&] { return flag; }, [&] { return net::read_pem_file(path); });
  return with_context([&] { return fmt::format("{} '{}'", flag, path); },
                      [&] { return parse(text); });
}

std::string pem_of(const net::Certificates& certificates) {
  std::string pem;
  for (const net::Certificate& certificate : certificates) pem += net::to_pem(*certificate);
  return pem;
}

std::string token_in(std::string_view text) {
  std::vector<std::string> lines = trimmed_lines(text);
  std::erase(lines, "");
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (lines.size() != 1 || !std::ranges::all_of(lines[0], is_visible)) {
    fail(ErrorKind::invalid_input, "it must hold one line of ASCII, without spaces");
  }
  return lines[0];
}

}  // namespace

void GateFlags::declare_address(Flags& flags) {
  declare_listening_address(flags, settings_.address);
}

void GateFlags::declare_limits(Flags& flags) {
  flags.single({"--max-queue-bytes", "SIZE", "Memory for all requests under way (default: 512M)"},
               [this](const std::string& text) { settings_.max_queue_bytes = parse_bytes(text); });
  flags.single({"--max-body", "SIZE", "For one request (default: 64M)"},
               [this](const std::string& text) {
                 settings_.max_body_bytes = parse_bytes(text);
                 if (settings_.max_body_bytes > largest_body_limit) {
                   throw UsageError("expected at most 1G");
                 }
               });
  flags.integer({"--max-connections", "N", "Open HTTP connections (default: 1024)"}, 1,
                max_connections_);
  flags.positive_number(
      {"--client-timeout", "SECONDS", "To send a request, and to take a reply (default: 30)"},
      client_seconds_);
}

void GateFlags::declare_credentials(Flags& flags) {
  const auto path = [&](const char* name, const char* help, std::optional<std::string>& target) {
    flags.single({name, "FILE", help}, [&target](const std::string& value) { target = value; });
  };
  path("--tls-cert", "Speak TLS on every port, with this PEM certificate chain", certificate_);
  path("--tls-key", "Its private key", key_);
  path("--tls-client-ca", "Demand client certificates that this CA has signed", client_authority_);
  path("--token-file", "Demand the bearer token that this file holds", token_);
}

serve::GateSettings GateFlags::read() const {
  serve::GateSettings settings = settings_;
  settings.max_connections = max_connections_;
  if (client_seconds_ > 0) settings.client_timeout = serve::from_seconds(client_seconds_);
  if (certificate_.has_value() != key_.has_value() || (client_authority_ && !certificate_)) {
    throw UsageError("TLS needs both --tls-cert and --tls-key");
  }
  if (token_) settings.token = from_secret_file("--token-file", *token_, token_in);
  if (!certificate_) return settings;

  const auto chain = from_secret_file("--tls-cert", *certificate_, net::read_certificates);
  const net::Key key =
      from_secret_file("--tls-key", *key_, [](auto& pem) { return net::read_key(pem); });
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    fail(ErrorKind::invalid_input, "'{}' is not the key of the first certificate in '{}'", *key_,
         *certificate_);
  }
  serve::Tls& tls = settings.tls.emplace(serve::Tls{pem_of(chain), net::to_pem(*key)});
  if (client_authority_) {
    tls.client_authorities =
        pem_of(from_secret_file("--tls-client-ca", *client_authority_, net::read_certificates));
  }
  return settings;
}

}  // namespace keener::cli
