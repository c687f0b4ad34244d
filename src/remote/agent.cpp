#include "remote/agent.h"

#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <mutex>

#include "net/grpc_log.h"
#include "net/socket.h"
#include "remote/agent.grpc.pb.h"
#include "remote/grpc_settings.h"
#include "remote/supervisor.h"

namespace keener::remote {
namespace {

using Call = grpc::ServerReaderWriter<wire::Reply, wire::Request>;

/// The last job's host may have gone only a moment ago.
constexpr std::chrono::seconds handover_time{1};

/// gRPC gives a URI: "ipv4:10.0.0.1:5000", or "ipv6:%5B::1%5D:5000" with perhaps a zone after
/// "%25".
net::Address address_of(std::string_view peer) {
  peer = peer.substr(0, peer.rfind(':')).substr(peer.find(':') + 1);
  if (peer.starts_with("%5B")) peer.remove_prefix(std::string_view("%5B").size());
  return net::Address::parse(peer.substr(0, peer.find('%')));
}

/// TLS has checked the host's certificate, but not that it is this host's.
void require_certified(const net::Address& host, const grpc::ServerContext& context) {
  const auto found = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  const auto certified = net::certified_addresses({found.at(0).data(), found.at(0).size()});
  if (std::ranges::count(certified, host) != 0) return;
  refuse("the host connects from {0}, but its certificate is for {1}; make one for {0}",
         host.text(), net::addresses_text(certified));
}

void require_certified(const net::Address& own, const net::Identity& identity) {
  const std::vector<net::Address> certified = net::certified_addresses(identity.chain);
  if (own.is_wildcard() || std::ranges::count(certified, own) != 0) return;
  refuse("the certificate is for {}, not for {}; pass that address with --ip, or make another",
         net::addresses_text(certified), own.text());
}

std::shared_ptr<grpc::ServerCredentials> credentials_of(const net::Identity& identity) {
  grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = identity.authorities;
  tls.pem_key_cert_pairs.push_back({identity.key, identity.chain});
  return grpc::SslServerCredentials(tls);
}

}  // namespace

class Agent::Server : public wire::Agent::Service {
 public:
  explicit Server(AgentOptions options) : options_(std::move(options)) {
    const std::string place = options_.address.with_port(options_.port);
    grpc::ServerBuilder builder;
    for (const auto& [name, value] : channel_settings) builder.AddChannelArgument(name, value);
    // Or a second agent would silently share the port, and the cores.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, answer_ms);
    builder.AddListeningPort(place, credentials_of(options_.identity), &port_);
    server_ = builder.RegisterService(this).BuildAndStart();
    if (!server_) {
      fail(ErrorKind::file, "cannot listen on {}: {}", place,
           net::why_cannot_listen(options_.address, options_.port, "--port"));
    }
  }

  ~Server() override { server_->Shutdown(std::chrono::system_clock::now()); }

  [[nodiscard]] int port() const { return port_; }

  grpc::Status Job(grpc::ServerContext* context, Call* call) override {
    wire::Request request;
    if (!call->Read(&request)) return grpc::Status::OK;
    try {
      const net::Address host = address_of(context->peer());
      require_certified(host, *context);
      const std::unique_lock turn(device_, handover_time);
      if (!turn) {
        fail(ErrorKind::file, "it is busy with another job; try again when that has ended");
      }
      serve(host, *context, *call, request);
    } catch (const std::exception& error) {
      options_.log(fmt::format("refused a job: {}", error.what()));
      call->Write(current_failure());
    }
    return grpc::Status::OK;
  }

 private:
  void serve(const net::Address& host, const grpc::ServerContext& context, Call& call,
             wire::Request& request) const {
    options_.log(fmt::format("started a job for {}", host.text()));
    const std::unique_ptr<Responder> supervisor =
        make_supervisor(options_.allowance, options_.log, [&] { return context.IsCancelled(); });
    while (call.Write(reply_to(request, *supervisor)) && call.Read(&request)) {
    }
    options_.log(fmt::format("ended the job for {}", host.text()));
  }

  AgentOptions options_;
  std::timed_mutex device_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

Agent::Agent(AgentOptions options) {
  require_certified(options.address, options.identity);
  net::quieten_grpc();
  server_ = std::make_unique<Server>(std::move(options));
}

Agent::~Agent() = default;

int Agent::port() const { return server_->port(); }

}  // namespace keener::remote
