// The Open Inference Protocol and the metrics, over HTTP.
#pragma once

#include "serve/http/http_server.h"
#include "serve/service.h"

namespace keener::serve {

/// For those of the two ports that are on.
std::vector<HttpServer::Door> inference_doors(Service& service, Ports& ports);

}  // namespace keener::serve
