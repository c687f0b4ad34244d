// Keys and certificates as text. Reading passes over whatever stands around the blocks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "net/openssl.h"

namespace keener::net {

/// Refuses a file that is too large to hold only keys and certificates.
std::string read_pem_file(const std::filesystem::path& path);

/// At least one. Throws if any is damaged.
Certificates read_certificates(std::string_view pem);

bool has_encrypted_key(std::string_view pem);
Key read_key(std::string_view pem, std::optional<std::string_view> passphrase = std::nullopt);

std::string to_pem(const X509& certificate);
/// Unencrypted PKCS #8.
std::string to_pem(const EVP_PKEY& key);

}  // namespace keener::net
