// The flags that name an address or a port.
#pragma once

#include <fmt/core.h>

#include <optional>

#include "base/words.h"
#include "cli/command_line.h"
#include "net/address.h"

namespace keener::cli {

inline net::Address parse_address(const std::string& text) {
  if (std::optional<net::Address> address = net::Address::try_parse(text)) return *address;
  throw UsageError("expected an IP address, such as 192.168.1.2");
}

inline int parse_port(const std::string& text, int least = 0) {
  const int64_t number = whole_number(text).value_or(-1);
  if (number < least || number > net::max_port) {
    throw UsageError(fmt::format("expected a port, from {} up to {}", least, net::max_port));
  }
  return static_cast<int>(number);
}

/// Declares --port, for a command that listens.
inline void declare_listening_port(Flags& flags, int& port) {
  flags.single({"--port", "PORT", fmt::format("0 for any that is free (default: {})", port)},
               [&port](const std::string& text) { port = parse_port(text); });
}

/// Declares --ip, for a command that listens.
inline void declare_listening_address(Flags& flags, net::Address& address) {
  flags.single({"--ip", "ADDRESS", "Where to listen (default: 127.0.0.1)"},
               [&address](const std::string& text) { address = parse_address(text); });
}

}  // namespace keener::cli
