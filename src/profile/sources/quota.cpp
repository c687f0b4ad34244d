#include "profile/sources/quota.h"

#include <fstream>

#include "base/cgroup.h"
#include "bind/processes.h"

namespace keener::profile {
namespace {

/// Version 2 counts microseconds, and version 1 nanoseconds.
std::optional<Throttling> throttling_in(const std::filesystem::path& folder) {
  std::ifstream file(folder / "cpu.stat");
  if (!file) return std::nullopt;
  Throttling totals{folder.string()};
  std::string name;
  for (int64_t value = 0; file >> name >> value;) {
    if (name == "nr_periods") totals.periods = value;
    if (name == "nr_throttled") totals.throttled_periods = value;
    if (name == "throttled_usec") totals.throttled_ms = 1000 * in_milliseconds(value);
    if (name == "throttled_time") totals.throttled_ms = in_milliseconds(value);
  }
  return totals;
}

}  // namespace

void QuotaWatch::look(const std::set<pid_t>& processes) {
  for (const pid_t pid : processes) {
    const std::string id = std::to_string(pid);
    if (!memberships_.insert(bind::text_if_any(root_ / "proc" / id / "cgroup")).second) continue;
    for (const std::filesystem::path& folder : cpu_groups_of(root_, id)) {
      if (const auto totals = throttling_in(folder)) groups_.try_emplace(folder, *totals, *totals);
    }
  }
  for (auto& [folder, group] : groups_) group.latest = throttling_in(folder).value_or(group.latest);
}

std::optional<Throttling> QuotaWatch::worst() const {
  std::optional<Throttling> worst;
  for (const auto& [folder, group] : groups_) {
    const auto& [first, latest] = group;
    const Throttling own{first.group, latest.periods - first.periods,
                         latest.throttled_periods - first.throttled_periods,
                         latest.throttled_ms - first.throttled_ms};
    if (!worst || own.throttled_ms > worst->throttled_ms) worst = own;
  }
  return worst;
}

}  // namespace keener::profile
