// keener nic: a model of the VTA-NIC, behind its REST routes.
#include "nic/nic.h"

#include <fmt/core.h>

#include "base/words.h"
#include "cli/address_flag.h"
#include "cli/command.h"
#include "cli/listening.h"
#include "cli/model_flags.h"
#include "cli/serve/gate_flags.h"

namespace keener::cli {
namespace {

constexpr int most_cores = 64;
constexpr int64_t least_card_memory = 1 << 20;
/// For the clock and the bandwidth. Beyond it, the model's sums would lose their precision.
constexpr double widest_speed = 1e6;
constexpr double narrowest_speed = 1e-3;

class NicCommand : public Command {
 public:
  [[nodiscard]] Help help() const override {
    return {"nic", "Be a VTA-NIC: a model of VTA cores, behind REST", "nic --port 8100 --cores 8"};
  }

  void declare(Flags& flags) override {
    gate_.declare_address(flags);
    declare_listening_port(flags, port_);
    flags.integer({"--cores", "N", "Programs that can run at once (default: 8)"}, 1, card_.cores);
    flags.positive_number({"--clock", "MHZ", "The cores' modelled clock (default: 213)"},
                          card_.speeds.megahertz);
    flags.positive_number({"--bandwidth", "GB/S", "The memory's, which all share (default: 19.2)"},
                          card_.speeds.gigabytes_per_second);
    flags.toggle("--parallel", "Model a GEMM and an ALU that work at the same time", is_parallel_);
    flags.toggle("--check", "Fail a program whose tokens leave a race", card_.checks_races);
    flags.group("Access", [&] { gate_.declare_credentials(flags); });
    flags.group("Limits", [&] {
      flags.single({"--memory", "SIZE", "The card's, up to 4G (default: 1G)"},
                   [this](const std::string& text) {
                     card_.memory_bytes = static_cast<int64_t>(parse_bytes(text));
                   });
      flags.single({"--cycle-limit", "N", "For each module of a program (default: 1000000000)"},
                   [this](const std::string& text) {
                     card_.cycle_limit = whole_number(text).value_or(0);
                     if (card_.cycle_limit < 1) throw UsageError("expected a whole number above 0");
                   });
      gate_.declare_limits(flags);
    });
  }

  [[nodiscard]] Report execute() const override {
    const vta::CardSettings card = card_settings();
    const serve::GateSettings gate = gate_.read();
    const bool knows_callers =
        gate.tls && !(gate.token.empty() && gate.tls->client_authorities.empty());
    if (!gate.address.is_loopback() && !knows_callers) {
      throw UsageError(
          "these routes expose raw memory, so beyond loopback they need --tls-cert and --tls-key, "
          "with --token-file or --tls-client-ca");
    }
    const Signals signals({SIGINT, SIGTERM});
    const nic::Nic nic(card, gate, port_);
    const std::string url =
        fmt::format("{}://{}", gate.tls ? "https" : "http", gate.address.with_port(nic.port()));
    log_line(fmt::format("ready, as --device vta:{}; its times are modelled", url));
    signals.wait();
    return {.json = {{"address", gate.address.text()}, {"port", nic.port()}, {"url", url}}};
  }

 private:
  [[nodiscard]] vta::CardSettings card_settings() const {
    if (card_.cores > most_cores)
      throw UsageError(fmt::format("--cores is at most {}", most_cores));
    if (card_.memory_bytes < least_card_memory || card_.memory_bytes > vta::address_space) {
      throw UsageError("--memory must be from 1M to 4G");
    }
    for (const double speed : {card_.speeds.megahertz, card_.speeds.gigabytes_per_second}) {
      if (speed >= narrowest_speed && speed <= widest_speed) continue;
      throw UsageError(fmt::format("--clock and --bandwidth must be from {} to {}", narrowest_speed,
                                   widest_speed));
    }
    vta::CardSettings card = card_;
    if (is_parallel_) card.speeds.units = vta::Units::parallel;
    return card;
  }

  GateFlags gate_;
  vta::CardSettings card_;
  int port_ = 8100;
  bool is_parallel_ = false;
};

}  // namespace

void add_nic(Commands& commands) { commands.push_back(std::make_unique<NicCommand>()); }

}  // namespace keener::cli
