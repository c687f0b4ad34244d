// The protocol's paths, and the answers to all of them but an inference.
#pragma once

#include "serve/http/response.h"
#include "serve/service.h"

namespace keener::serve {

struct Route {
  enum class Call {
    live,
    ready,
    server_metadata,
    model_ready,
    model_metadata,
    config,
    statistics,
    metrics,
    infer,
    index,
    load,
    unload,
  };

  Call call;
  std::string model;
  std::string version;

  [[nodiscard]] bool is_post() const { return call >= Call::infer; }
  /// Probes cannot bear a token.
  [[nodiscard]] bool is_public() const { return call == Call::live || call == Call::ready; }
};

/// From a request's target. Throws a Failure if there is none.
Route find_route(std::string_view target);

/// Throws a Failure, or else calls `respond` once: now, or later on another thread.
void answer_control(Service& service, const Route& route, std::string_view body,
                    const std::function<void(Response)>& respond);

}  // namespace keener::serve
