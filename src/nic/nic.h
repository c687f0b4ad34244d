// A card behind its REST routes.
#pragma once

#include <memory>

#include "devices/vta/card/card.h"
#include "serve/settings.h"

namespace keener::nic {

class Nic {
 public:
  /// It listens from now on. A `port` of 0 picks one that is free.
  Nic(const vta::CardSettings& card, serve::GateSettings gate, int port);
  /// Programs under way end at their next instruction.
  ~Nic();

  [[nodiscard]] int port() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace keener::nic
