#include "cli/profile/knobs.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/words.h"
#include "cli/command_line.h"

namespace keener::cli {
namespace {

using profile::Settings;

constexpr std::array vtune_flags{"-collect", "-data-limit", "-duration",   "-format",    "-knob",
                                 "-limit",   "-report",     "-result-dir", "-target-pid"};

struct Switch {
  std::string_view name;
  /// Null for what VTune has and Keener has not.
  bool Settings::* setting = nullptr;
};

constexpr std::array switches{Switch{"collect-programming-api", &Settings::traces_opencl},
                              Switch{"enable-user-tasks", &Settings::traces_steps},
                              Switch{"enable-characterization-insights", &Settings::reads_counters},
                              Switch{"profile-npu", &Settings::reads_npu},
                              Switch{"collect-cpu-sampling"},
                              Switch{"enable-stack-collection"},
                              Switch{"enable-tasks-stack-collection"},
                              Switch{"collect-memory-bandwidth"},
                              Switch{"collect-cpu-gpu-bandwidth"},
                              Switch{"analyze-power-usage"},
                              Switch{"media-metrics"}};

int64_t interval_in(std::string_view text) {
  double milliseconds = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), milliseconds);
  if (error != std::errc() || end != text.end() || !(milliseconds >= 0.1 && milliseconds <= 1000)) {
    throw UsageError("expected milliseconds, from 0.1 to 1000");
  }
  return std::llround(1e6 * milliseconds);
}

}  // namespace

void respell_vtune_flags(std::vector<std::string>& arguments) {
  for (std::string& argument : arguments) {
    if (std::ranges::count(vtune_flags, argument.substr(0, argument.find('='))) > 0)
      argument.insert(0, 1, '-');
  }
}

void apply_knob(const std::string& knob, Settings& settings, profile::Readings& gaps) {
  const std::size_t equals = knob.find('=');
  if (equals == std::string::npos) throw UsageError("expected NAME=VALUE");
  const std::string_view name = trimmed(std::string_view(knob).substr(0, equals));
  const std::string value = lower_case(trimmed(std::string_view(knob).substr(equals + 1)));
  if (name == "sampling-interval" || name == "gpu-sampling-interval" ||
      name == "npu-sampling-interval") {
    settings.interval = interval_in(value);
  } else if (name == "target-devices" || name == "target-gpu") {
    for (const std::string_view device : split(value, ",")) {
      if (device != "all") settings.devices.emplace_back(device);
    }
  } else if (const auto* const found = std::ranges::find(switches, name, &Switch::name);
             found != switches.end()) {
    if (value != "true" && value != "false") throw UsageError("expected true or false");
    if (found->setting != nullptr) settings.*found->setting = value == "true";
    if (found->setting == nullptr && value == "true")
      gaps.lack(std::string(name), "Keener does not collect that");
  } else {
    throw UsageError(
        "there is no such knob; the usual ones are sampling-interval, target-devices and "
        "collect-programming-api");
  }
}

}  // namespace keener::cli
