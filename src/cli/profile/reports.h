// What is printed of one result, or of two.
#pragma once

#include "cli/profile/sheet.h"
#include "profile/summary.h"

namespace keener::cli {

/// Its steps and tasks together, the longest first.
std::vector<profile::Row> hotspots_of(const profile::Summary& summary);

Sheet hotspots_sheet(const profile::Summary& summary);
/// The overview and the verdicts, and then the details.
std::vector<Sheet> summary_sheets(const profile::Summary& summary);
/// The details first, so that the verdicts are what stays on the screen.
std::string summary_report(const profile::Summary& summary, std::size_t most_rows);

/// The totals, and then the hotspots by how much they have changed.
std::vector<Sheet> comparison_sheets(const profile::Summary& first, const profile::Summary& second);

}  // namespace keener::cli
