// A host's gRPC stream to an agent.
#pragma once

#include <functional>

#include "net/identity.h"
#include "remote/responder.h"

namespace keener::remote {

/// Once the agent is lost, every request throws. `interrupted` is as in Endpoint.
std::unique_ptr<Responder> open_stream(const net::Address& address, int port,
                                       const net::Identity& identity,
                                       std::function<bool()> interrupted);

}  // namespace keener::remote
