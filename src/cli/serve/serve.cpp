// keener serve: the Open Inference Protocol, for one model or a repository.
#include <fmt/core.h>
#include <malloc.h>

#include "base/error.h"
#include "base/file.h"
#include "cli/address_flag.h"
#include "cli/command.h"
#include "cli/cpus_flag.h"
#include "cli/listening.h"
#include "cli/model_flags.h"
#include "cli/serve/gate_flags.h"
#include "serve/server.h"

namespace keener::cli {
namespace {

void declare_port(Flags& flags, const char* name, std::optional<int>& port) {
  flags.single({name, "PORT", fmt::format("0 for any that is free, or off (default: {})", *port)},
               [&port](const std::string& text) {
                 port = text == "off" ? std::nullopt : std::optional(parse_port(text));
               });
}

void prepare_process() {
  // Otherwise the heap hands each request's memory back, and the next one faults it in again.
  constexpr int largest_from_heap = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_from_heap);
  mallopt(M_TRIM_THRESHOLD, 2 * largest_from_heap);
  allow_many_open_files();
}

class Serve : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"serve", "Serve models to Triton's and KServe's clients, over HTTP and gRPC",
            "serve resnet18.onnx --deadline-ms 100"};
  }

  void declare(Flags& flags) override {
    model_.declare(flags, "An ONNX or NNEF model, or a model repository's folder");
    cpus_.declare(flags);
    gate_.declare_address(flags);
    declare_port(flags, "--http-port", settings_.ports.http);
    declare_port(flags, "--grpc-port", settings_.ports.grpc);
    declare_port(flags, "--metrics-port", settings_.ports.metrics);
    flags.positive_number({"--deadline-ms", "D", "Refuse what cannot be answered within D ms"},
                          deadline_ms_);
    flags.toggle("--allow-load", "Let clients load and unload the repository's models",
                 settings_.allows_loading);
    flags.positive_number({"--poll", "SECONDS", "Reload what has changed this often, as on SIGHUP"},
                          poll_seconds_);
    flags.group("Access", [&] { gate_.declare_credentials(flags); });
    flags.group("Limits", [&] {
      flags.integer({"--max-queue", "N", "Requests that may wait (default: 1024)"}, 0, max_queue_);
      gate_.declare_limits(flags);
    });
  }

  [[nodiscard]] Report execute() const override {
    cpus_.apply();
    const serve::Settings settings = all_settings();
    mention_precision(settings.options);
    prepare_process();
    const Signals signals({SIGINT, SIGTERM, SIGHUP});
    const Signals stop_signals({SIGINT, SIGTERM});
    const auto is_interrupted = [&] { return stop_signals.has_come(); };

    std::optional<serve::Server> server;
    try {
      server.emplace(settings, is_interrupted);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::cancelled) throw;
      log_line(error.what());
      return {};
    }
    Report report = announce(*server, settings);
    while (signals.wait() == SIGHUP) server->rescan();
    log_line("stopping, once the requests under way have been answered");
    if (!server->drain(is_interrupted)) log_line("dropping the requests that are left");
    return report;
  }

 private:
  [[nodiscard]] serve::Settings all_settings() const {
    serve::Settings settings = settings_;
    if (!settings.ports.http && !settings.ports.grpc) {
      throw UsageError("--http-port and --grpc-port cannot both be off");
    }
    settings.models = model_.path;
    settings.options = model_.options;
    if (deadline_ms_ > 0) settings.deadline = serve::from_seconds(deadline_ms_ / 1e3);
    if (poll_seconds_ > 0) settings.poll = serve::from_seconds(poll_seconds_);
    settings.max_queue = max_queue_;
    settings.log = log_line;
    static_cast<serve::GateSettings&>(settings) = gate_.read();
    return settings;
  }

  static Report announce(const serve::Server& server, const serve::Settings& settings) {
    Report report{
        .json = {{"address", settings.address.text()}, {"models", server.served_models()}}};
    std::string places;
    const auto& [http, grpc, metrics] = server.ports();
    for (const auto& [name, port] :
         {std::pair("http", http), {"grpc", grpc}, {"metrics", metrics}}) {
      if (!port) continue;
      places += fmt::format(", {} {}", name, settings.address.with_port(*port));
      report.json.push_back({std::string(name) + "_port", *port});
    }
    if (!settings.token.empty() && !settings.tls && !settings.address.is_loopback()) {
      log_line("without --tls-cert, anybody on the network can read the token");
    }
    log_line(fmt::format("ready{}{}", settings.tls ? ", with TLS" : "", places));
    return report;
  }

  ModelFlags model_;
  CpusFlag cpus_;
  GateFlags gate_;
  serve::Settings settings_;
  double deadline_ms_ = 0;
  double poll_seconds_ = 0;
  int max_queue_ = static_cast<int>(settings_.max_queue);
};

}  // namespace

void add_serve(Commands& commands) { commands.push_back(std::make_unique<Serve>()); }

}  // namespace keener::cli
