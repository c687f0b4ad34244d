#pragma once

#include "base/trace_log.h"
#include "devices/vta/card/timeline.h"

namespace keener::vta {

constexpr std::string_view name_of_unit(int unit) {
  return unit == alu_unit ? "alu" : module_names.at(unit);
}

/// Tells the profiler, if there is one, of a program that has just ended.
inline void log_program(const Cycles& cycles, int64_t start) {
  TraceLog* const log = TraceLog::of_process();
  if (log == nullptr) return;
  static const PerUnit<TraceText> names = [&] {
    PerUnit<TraceText> texts;
    for (int unit = 0; unit < unit_count; ++unit)
      texts.at(unit) = log->add_text(name_of_unit(unit));
    return texts;
  }();
  const int64_t end = trace_now();
  log->add({TraceKind::program, 0, start, end, {cycles.core, cycles.total}});
  for (int unit = 0; unit < unit_count; ++unit) {
    const auto [active, stalled, idle] = cycles.units.at(unit);
    if (unit == alu_unit && active == 0) continue;
    log->add({TraceKind::module, names.at(unit), start, end, {active, stalled, idle}});
  }
}

}  // namespace keener::vta
