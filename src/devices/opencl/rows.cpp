#include "devices/opencl/rows.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace keener::opencl {

Rows::Rows(std::vector<NamedView> views, const AxisOrder& along) {
  AxisOrder others = row_major_order(views[0].view.layout.rank());
  for (const int64_t axis : along) std::erase(others, axis);
  for (auto& [name, view] : views) {
    names_.push_back(std::move(name));
    starts_.push_back(view.layout.permuted(others));
    lines_.push_back(view.layout.permuted(along));
  }
  starts_ = coalesce(starts_);
  lines_ = coalesce(lines_);
}

bool Rows::is_across() const {
  return count() > 1 && starts_[0].strides.back() == 1 &&
         (lines_[0].strides.back() != 1 || columns() == 1);
}

Way Rows::way(const Hardware& hardware) const {
  const bool has_vectors = lines_[0].rank() == 1 && lines_[0].strides[0] == 1;
  Way way = element_way(hardware, count() * columns(), has_vectors ? columns() : 1);
  way.knobs.push_back(
      {&Schedule::group_columns, powers_of_two(std::min<int64_t>(columns(), 1024))});
  Schedule& guess = way.guess;
  if (!hardware.has_near_local_memory) {
    // Rows that are neighbours in memory share their cache lines.
    guess.group_rows = power_near(is_across() ? 16 : 4, hardware.largest_group);
    guess.group_columns = 1;
    return way;
  }
  // A work-item should have a few loads of its own. Across, it takes 32 rows to fill a transaction.
  constexpr int64_t own_loads = 4;
  const int64_t group = power_near(256, hardware.largest_group);
  guess.group_columns = power_near(columns() / guess.vector / own_loads,
                                   group / (is_across() ? power_near(count(), 32) : 1));
  guess.group_rows = power_near(count(), group / guess.group_columns);
  return way;
}

KernelCall Rows::start(std::string_view kernel, const Schedule& schedule) const {
  KernelCall call(kernel, schedule.vector, group_size(schedule));
  call.use("rows")
      .define("COLUMNS", columns())
      .define("GROUP_ROWS", schedule.group_rows)
      .define("GROUP_COLUMNS", schedule.group_columns)
      .define_flag("IS_ACROSS", is_across());
  for (std::size_t i = 0; i < names_.size(); ++i) {
    call.define_offsets(names_[i] + "_row", starts_[i])
        .define_offsets(names_[i] + "_along", lines_[i])
        .define(names_[i] + "_step", lines_[i].strides.back());
  }
  return call;
}

void add_for_each_row(Recipe& recipe, const KernelCall& call, const Schedule& schedule,
                      int64_t rows) {
  recipe.add(call, ceil_div(rows, schedule.group_rows), rows);
}

}  // namespace keener::opencl
