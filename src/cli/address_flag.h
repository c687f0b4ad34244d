#pragma once

#include <optional>

#include "cli/command_line.h"
#include "net/address.h"

namespace keener::cli {

inline net::Address parse_address(const std::string& text) {
  if (std::optional<net::Address> address = net::Address::try_parse(text)) return *address;
  throw UsageError("expected an IP address, such as 192.168.1.2");
}

/// Declares --ip, for a command that listens.
inline void declare_listening_address(Flags& flags, net::Address& address) {
  flags.single({"--ip", "ADDRESS", "Where to listen (default: 127.0.0.1)"},
               [&address](const std::string& text) { address = parse_address(text); });
}

}  // namespace keener::cli
