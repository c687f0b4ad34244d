#include "openvx/nodes/strips.h"

#include <algorithm>
#include <exception>

namespace keener::vx {

Strips::Strips(Team& team, const Rectangle& area) : team_(team), rows_(area.y) {
  // Fewer pixels are done before another thread could start on them.
  constexpr int64_t fewest_pixels = 1 << 14;
  // A filter begins each strip by going over some rows again.
  constexpr int64_t fewest_rows = 32;
  // Some parts of a picture cost more than others.
  constexpr int64_t strips_per_member = 4;
  if (area.area() == 0) return;
  const int64_t worthwhile = std::min(area.area() / fewest_pixels, rows_.size() / fewest_rows);
  count_ =
      std::clamp<int64_t>(worthwhile, 1, team.size() > 1 ? team.size() * strips_per_member : 1);
}

void Strips::for_each(int64_t scratch_bytes, const std::function<void(const Strip&)>& work) const {
  if (count_ == 0) return;
  const int64_t share = round_up(scratch_bytes + 1, cache_line);
  const std::shared_ptr<void> memory = allocate(share * team_.capacity());
  std::vector<std::exception_ptr> failures(count_);
  team_.share(count_, [&](Tasks& tasks) {
    std::uint8_t* const scratch = static_cast<std::uint8_t*>(memory.get()) + tasks.member() * share;
    while (const std::optional<int64_t> index = tasks.next()) {
      try {
        work({*index, rows(*index), scratch});
      } catch (...) {
        failures[*index] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace keener::vx
