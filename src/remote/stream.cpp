#include "remote/stream.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <future>

#include "net/grpc_log.h"
#include "net/probe.h"
#include "remote/agent.grpc.pb.h"
#include "remote/grpc_settings.h"

namespace keener::remote {
namespace {

/// Long enough for most measurements to end, so that the tuner can stop in its own way.
constexpr std::chrono::seconds grace{2};

std::shared_ptr<grpc::Channel> channel_to(const net::Address& address, int port,
                                          const net::Identity& identity) {
  net::quieten_grpc();
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : channel_settings) arguments.SetInt(name, value);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // Despite its name, this limits an attempt to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, answer_ms);
  return grpc::CreateCustomChannel(
      (address.is_ipv6() ? "ipv6:" : "ipv4:") + address.with_port(port),
      grpc::SslCredentials({identity.authorities, identity.key, identity.chain}), arguments);
}

std::string loss_text(const grpc::Status& status) {
  if (status.error_code() == grpc::UNIMPLEMENTED) return "it speaks gRPC, but is no agent";
  if (status.error_code() == grpc::RESOURCE_EXHAUSTED) return status.error_message();
  return "the connection was lost, because the agent stopped, froze or was cut off; what was found "
         "is in the bank, and the same command goes on from there";
}

class Stream : public Responder {
 public:
  Stream(const std::shared_ptr<grpc::Channel>& channel, std::function<bool()> interrupted)
      : interrupted_(std::move(interrupted)), stub_(channel), call_(stub_.Job(&context_)) {
    listen();
  }

  ~Stream() override {
    if (loss_) return;
    // When the agent ends the call, it is free for the next job.
    call_->WritesDone();
    if (has_reply_.wait_for(grace) != std::future_status::ready) context_.TryCancel();
    if (has_reply_.get()) context_.TryCancel();
    call_->Finish().IgnoreError();
  }

  wire::Reply answer(const wire::Request& request) override {
    if (loss_) throw Error(ErrorKind::file, *loss_);
    require_at_most(static_cast<int64_t>(request.ByteSizeLong()), max_message_bytes,
                    "bytes in the request");
    // If it fails, so does the read.
    await(std::async(std::launch::async, [&] { return call_->Write(request); }));
    if (!await(std::move(has_reply_))) {
      const grpc::Status status = call_->Finish();
      loss_ = has_given_up_ ? "stopped while waiting for it; what was found is in the bank"
                            : loss_text(status);
      throw Error(ErrorKind::file, *loss_);
    }
    wire::Reply reply = std::move(reply_);
    listen();
    return unless_failed(std::move(reply));
  }

 private:
  /// gRPC answers pings promptly only while a thread waits in it, so one always does.
  void listen() {
    has_reply_ = std::async(std::launch::async, [this] { return call_->Read(&reply_); });
  }

  bool await(std::future<bool> result) {
    std::chrono::milliseconds overtime{0};
    while (result.wait_for(net::Patience::tick) != std::future_status::ready) {
      if (interrupted_ && interrupted_()) overtime += net::Patience::tick;
      if (overtime < grace) continue;
      has_given_up_ = true;
      context_.TryCancel();
    }
    return result.get();
  }

  std::function<bool()> interrupted_;
  wire::Agent::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<wire::Request, wire::Reply>> call_;
  wire::Reply reply_;
  std::future<bool> has_reply_;
  bool has_given_up_ = false;
  std::optional<std::string> loss_;
};

}  // namespace

std::unique_ptr<Responder> open_stream(const net::Address& address, int port,
                                       const net::Identity& identity,
                                       std::function<bool()> interrupted) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(answer_ms);
  net::probe_agent(address, port, identity, {deadline});
  return std::make_unique<Stream>(channel_to(address, port, identity), std::move(interrupted));
}

}  // namespace keener::remote
