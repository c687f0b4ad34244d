// What all of a server's connections share, whatever they serve.
#pragma once

#include <atomic>

#include "serve/byte_budget.h"
#include "serve/settings.h"

namespace keener::serve {

struct Gate {
  explicit Gate(const GateSettings& given) : settings(given), memory(given.max_queue_bytes) {}

  /// Throws a Failure unless the value of a call's Authorization header lets it in.
  void authenticate(std::string_view authorization) const;

  const GateSettings& settings;
  ByteBudget memory;
  std::atomic<std::int64_t> http_connections = 0;
  /// No more work is taken.
  std::atomic<bool> is_draining = false;
};

}  // namespace keener::serve
