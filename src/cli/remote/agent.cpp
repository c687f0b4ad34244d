// keener agent: measures on this machine for a remote `keener tune`.
#include "remote/agent.h"

#include <fmt/core.h>
#include <unistd.h>

#include "cli/address_flag.h"
#include "cli/command.h"
#include "cli/listening.h"
#include "net/store.h"
#include "remote/client.h"
#include "remote/worker.h"
#include "tune/local_rig.h"

namespace keener::cli {
namespace {

/// A worker needs about this much before it has a model.
constexpr int least_memory_mib = 64;

int default_memory_mib() {
  const int64_t installed = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return static_cast<int>(installed / 4 * 3 / remote::mebibyte);
}

class Agent : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"agent", "Measure on this machine for 'keener tune --ip' on another",
            "agent --ip 192.168.1.2 --certs device"};
  }

  void declare(Flags& flags) override {
    declare_listening_address(flags, address_);
    flags.integer({"--port", "PORT", "0 for any that is free (default: 8000)"}, 0, port_);
    flags.text({"--certs", "DIR", "The certificates (default: ~/.config/keener/certs)"}, certs_);
    flags.integer({"--max-memory", "MIB", "For a job (default: three quarters of the machine's)"},
                  least_memory_mib, memory_mib_);
    flags.positive_number({"--max-seconds", "SECONDS", "For one measurement (default: 120)"},
                          seconds_);
  }

  [[nodiscard]] Report execute() const override {
    remote::work_if_worker(
        [](const Options& options, int preparers) { return make_local_rig(options, preparers); });
    if (port_ > net::max_port) {
      throw UsageError(fmt::format("--port '{}': expected at most {}", port_, net::max_port));
    }
    net::Identity identity = net::load_identity(net::certs_folder(certs_), net::Role::device);
    const Signals signals({SIGINT, SIGTERM});
    const remote::Agent agent({.address = address_,
                               .port = port_,
                               .identity = std::move(identity),
                               .allowance = {memory_mib_ * remote::mebibyte, seconds_},
                               .log = log_line});
    log_line("listening on " + address_.with_port(agent.port()));
    signals.wait();
    return {"", {{"address", address_.text()}, {"port", agent.port()}}};
  }

 private:
  net::Address address_ = net::Address::parse("127.0.0.1");
  int port_ = remote::default_port;
  std::string certs_;
  int memory_mib_ = default_memory_mib();
  double seconds_ = remote::Allowance().seconds;
};

}  // namespace

void add_agent(Commands& commands) { commands.push_back(std::make_unique<Agent>()); }

}  // namespace keener::cli
