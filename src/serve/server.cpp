#include "serve/server.h"

#include <future>

#include "base/error.h"
#include "net/grpc_log.h"
#include "serve/grpc/grpc_server.h"
#include "serve/http/inference_connection.h"

namespace keener::serve {
namespace {

constexpr std::chrono::milliseconds look_interval{10};

void load_all(Service& service, const std::function<bool()>& is_interrupted) {
  const auto scanned = std::make_shared<std::promise<std::optional<Failure>>>();
  std::future<std::optional<Failure>> result = scanned->get_future();
  service.repository.rescan([scanned](const auto& failure) { scanned->set_value(failure); });
  while (result.wait_for(look_interval) != std::future_status::ready) {
    if (is_interrupted()) fail(ErrorKind::cancelled, "stopped while loading");
  }
  if (const std::optional<Failure> failure = result.get()) throw Failure(*failure);
}

}  // namespace

struct Server::Parts {
  explicit Parts(Settings settings)
      : service(std::move(settings)),
        ports(service.settings.ports),
        http(service.gate, inference_doors(service, ports), (service.scheduler.cores() + 1) / 2) {}
  /// First, since a connection may be waiting for a load.
  ~Parts() { service.repository.stop(); }

  Service service;
  Ports ports;
  HttpServer http;
  std::optional<GrpcServer> grpc;
};

Server::Server(Settings settings, const std::function<bool()>& is_interrupted) {
  net::quieten_grpc();
  parts_ = std::make_unique<Parts>(std::move(settings));
  Service& service = parts_->service;
  load_all(service, is_interrupted);
  const bool may_get_models = service.settings.allows_loading || service.settings.poll;
  if (served_models().empty() && !may_get_models) {
    const std::string where = service.settings.models.string();
    if (!service.repository.list().empty()) {
      fail(ErrorKind::invalid_model, "no model in '{}' could be loaded", where);
    }
    fail(ErrorKind::file, "'{}' has no model; a repository has NAME/1/model.onnx, or NAME.onnx",
         where);
  }
  // A probe that only connects then finds the server when it is warm, and not before.
  parts_->http.start();
  if (parts_->ports.grpc) parts_->grpc.emplace(service, *parts_->ports.grpc);
}

Server::~Server() = default;

const Ports& Server::ports() const { return parts_->ports; }

std::vector<std::string> Server::served_models() const {
  std::vector<std::string> names;
  for (const Repository::Listing& listing : parts_->service.repository.list()) {
    if (!listing.versions.empty()) names.push_back(listing.name);
  }
  return names;
}

void Server::rescan() {
  try {
    parts_->service.repository.rescan();
  } catch (const Failure& failure) {
    parts_->service.settings.log(std::string("cannot look for changes: ") + failure.what());
  }
}

bool Server::drain(const std::function<bool()>& is_interrupted) {
  parts_->service.gate.is_draining = true;
  const Time give_up_at = Clock::now() + drain_timeout;
  while (parts_->http.is_busy() || (parts_->grpc && parts_->grpc->is_busy())) {
    if (Clock::now() > give_up_at || is_interrupted()) return false;
    std::this_thread::sleep_for(look_interval);
  }
  return true;
}

}  // namespace keener::serve
