// The flags that say who may call a server, and how much they may send.
#pragma once

#include "cli/command_line.h"
#include "serve/settings.h"

namespace keener::cli {

class GateFlags {
 public:
  void declare_address(Flags& flags);
  void declare_credentials(Flags& flags);
  void declare_limits(Flags& flags);

  /// Reads and checks the files.
  [[nodiscard]] serve::GateSettings read() const;

 private:
  serve::GateSettings settings_;
  double client_seconds_ = 0;
  int max_connections_ = static_cast<int>(settings_.max_connections);
  std::optional<std::string> certificate_;
  std::optional<std::string> key_;
  std::optional<std::string> client_authority_;
  std::optional<std::string> token_;
};

}  // namespace keener::cli
