// gRPC's methods, from a message's bytes to those of its answer.
#pragma once

#include <functional>
#include <string>

#include "serve/inference.h"

namespace keener::serve {

/// Is called once, on any thread, with a message or a failure.
using Respond = std::function<void(std::string, std::optional<Failure>)>;

struct Method {
  std::string_view path;
  /// Null for the two that infer.
  void (*control)(Service&, std::string_view message, const Respond&) = nullptr;
  bool is_stream = false;
  /// Probes cannot bear a token.
  bool is_public = false;
};

/// Throws a Failure if there is none.
const Method& find_method(std::string_view path);

struct CallTimes {
  Time arrival;
  /// The call's own deadline.
  Time give_up_at = never;
};

/// Calls `respond`, now or later. Returns the inference, if one is under way.
std::shared_ptr<Inference> answer(Service& service, const Method& method, std::string_view message,
                                  const CallTimes& times, const Respond& respond);

}  // namespace keener::serve
