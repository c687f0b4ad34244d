#include "nic/routes.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "devices/vta/card/program_log.h"
#include "nic/processing_logic.h"

namespace keener::nic {
namespace {

using Json = nlohmann::ordered_json;

serve::Response answer_with(const Json& json) { return {.text = json.dump() + '\n'}; }

struct ProgramPlace {
  explicit ProgramPlace(Query query)
      : address(query.count("insn_addr")), instructions(query.count("insn_count")) {
    query.require_all_taken();
  }

  int64_t address;
  int64_t instructions;
};

}  // namespace

serve::Response download(const vta::Card& card, int64_t address, int64_t bytes) {
  const std::span<const std::uint8_t> memory = card.memory(address, bytes);
  return {.media_type = "application/octet-stream", .text = {memory.begin(), memory.end()}};
}

serve::Response upload(const vta::Card& card, int64_t address, std::string_view bytes) {
  std::memcpy(card.memory(address, std::ssize(bytes)).data(), bytes.data(), bytes.size());
  return answer_with({{"size", bytes.size()}});
}

serve::Response describe(const vta::Card& card, Query query) {
  if (!query.is_empty()) {
    const auto [address, instructions] = ProgramPlace(std::move(query));
    return {.media_type = "text/plain", .text = vta::disassemble(card.code(address, instructions))};
  }
  const vta::CardSettings& settings = card.settings();
  return answer_with({{"cores", settings.cores},
                      {"clock_mhz", settings.speeds.megahertz},
                      {"bandwidth_gbs", settings.speeds.gigabytes_per_second},
                      {"parallel", settings.speeds.units == vta::Units::parallel},
                      {"check", settings.checks_races},
                      {"memory_bytes", settings.memory_bytes},
                      {"cycle_limit", settings.cycle_limit}});
}

serve::Response run_program(vta::Card& card, Query query) {
  const auto [address, instructions] = ProgramPlace(std::move(query));
  const vta::Cycles cycles = card.run(address, instructions);
  const vta::Speeds& speeds = card.settings().speeds;
  Json modules;
  const int units = speeds.units == vta::Units::parallel ? vta::unit_count : vta::module_count;
  for (int unit = 0; unit < units; ++unit) {
    const auto [active, stalled, idle] = cycles.units.at(unit);
    modules[std::string(vta::name_of_unit(unit))] = {
        {"active", active}, {"stalled", stalled}, {"idle", idle}};
  }
  return answer_with({{"timing", "modelled"},
                      {"core", cycles.core},
                      {"cycles", cycles.total},
                      {"modelled_ms", 1000 * static_cast<double>(cycles.total) / speeds.hertz()},
                      {"gemm_steps", cycles.gemm_steps},
                      {"alu_steps", cycles.alu_steps},
                      {"modules", modules}});
}

serve::Response run_processing_logic(const vta::Card& card, Query query) {
  return answer_with({{"size", process(card, std::move(query))}});
}

}  // namespace keener::nic
