// keener agent: measures on this machine for a remote `keener tune`.
#include "remote/agent.h"

#include "base/memory.h"
#include "cli/address_flag.h"
#include "cli/command.h"
#include "cli/listening.h"
#include "cli/model_flags.h"
#include "net/store.h"
#include "remote/client.h"
#include "remote/worker.h"
#include "tune/local_rig.h"

namespace keener::cli {
namespace {

/// A worker needs about this much before it has a model.
constexpr int64_t least_memory = 64 * remote::mebibyte;

class Agent : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"agent", "Measure on this machine for 'keener tune --ip' on another",
            "agent --ip 192.168.1.2 --certs device"};
  }

  void declare(Flags& flags) override {
    declare_listening_address(flags, address_);
    declare_listening_port(flags, port_);
    flags.text({"--certs", "DIR", "The certificates (default: ~/.config/keener/certs)"}, certs_);
    flags.single({"--max-memory", "SIZE", "For a job (default: three quarters of the machine's)"},
                 [this](const std::string& text) {
                   memory_ = static_cast<int64_t>(parse_bytes(text));
                   if (memory_ < least_memory) throw UsageError("expected 64M or more");
                 });
    flags.positive_number({"--max-seconds", "SECONDS", "For one measurement (default: 120)"},
                          seconds_);
  }

  [[nodiscard]] Report execute() const override {
    remote::work_if_worker(
        [](const Options& options, int preparers) { return make_local_rig(options, preparers); });
    net::Identity identity = net::load_identity(net::certs_folder(certs_), net::Role::device);
    const Signals signals({SIGINT, SIGTERM});
    const remote::Agent agent({.address = address_,
                               .port = port_,
                               .identity = std::move(identity),
                               .allowance = {memory_, seconds_},
                               .log = log_line});
    log_line("listening on " + address_.with_port(agent.port()));
    signals.wait();
    return {"", {{"address", address_.text()}, {"port", agent.port()}}};
  }

 private:
  net::Address address_ = net::Address::parse("127.0.0.1");
  int port_ = remote::default_port;
  std::string certs_;
  int64_t memory_ = static_cast<int64_t>(installed_bytes() / 4 * 3);
  double seconds_ = remote::Allowance().seconds;
};

}  // namespace

void add_agent(Commands& commands) { commands.push_back(std::make_unique<Agent>()); }

}  // namespace keener::cli
