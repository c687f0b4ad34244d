#include "devices/opencl/ways.h"

#include <algorithm>
#include <array>
#include <bit>

namespace keener::opencl {
namespace {

bool follows(const Way& way, const Hardware& hardware, const Schedule& schedule) {
  Schedule rest = schedule;
  for (const auto& [field, values] : way.knobs) {
    if (!std::ranges::binary_search(values, schedule.*field)) return false;
    rest.*field = way.guess.*field;
  }
  return rest == way.guess && group_size(schedule) <= hardware.largest_group &&
         (!way.allows || way.allows(schedule));
}

/// With one field at each of its values in turn, going away from the present one.
std::vector<Schedule> turns(const Way& way, const Schedule& present, int64_t Schedule::* field,
                            bool upwards) {
  const auto knob = std::ranges::find(way.knobs, field, &Knob::field);
  if (knob == way.knobs.end()) return {};
  std::vector<Schedule> turned;
  for (const int64_t value : knob->values) {
    if (upwards ? value > present.*field : value < present.*field) {
      turned.emplace_back(present).*field = value;
    }
  }
  if (!upwards) std::ranges::reverse(turned);
  return turned;
}

}  // namespace

int64_t group_size(const Schedule& schedule) {
  const auto used = [](int64_t size) { return std::max<int64_t>(size, 1); };
  return used(schedule.group_rows) * used(schedule.group_columns) * used(schedule.group_depth);
}

std::vector<int64_t> powers_of_two(int64_t most) {
  std::vector<int64_t> powers{1};
  while (powers.back() * 2 <= most) powers.push_back(powers.back() * 2);
  return powers;
}

int64_t power_near(int64_t wanted, int64_t most) {
  const auto positive = [](int64_t number) -> std::uint64_t {
    return std::max<int64_t>(number, 1);
  };
  return static_cast<int64_t>(
      std::min(std::bit_ceil(positive(wanted)), std::bit_floor(positive(most))));
}

bool is_among(std::span<const Way> ways, const Hardware& hardware, const Schedule& schedule) {
  return std::ranges::any_of(ways,
                             [&](const Way& way) { return follows(way, hardware, schedule); });
}

std::vector<Schedule> neighbours_among(std::span<const Way> ways, const Hardware& hardware,
                                       const Schedule& present) {
  std::vector<Schedule> found;
  const auto add_first_legal = [&](const Way& way, const std::vector<Schedule>& schedules) {
    const auto legal = std::ranges::find_if(
        schedules, [&](const Schedule& schedule) { return follows(way, hardware, schedule); });
    if (legal != schedules.end() && *legal != present && std::ranges::count(found, *legal) == 0) {
      found.push_back(*legal);
    }
  };
  for (const Way& way : ways) add_first_legal(way, {way.guess});

  constexpr std::array trades{std::pair(&Schedule::tile_rows, &Schedule::tile_columns),
                              std::pair(&Schedule::group_rows, &Schedule::group_columns)};
  for (const Way& way : ways) {
    if (way.guess.algorithm != present.algorithm) continue;
    for (const Knob& knob : way.knobs) {
      for (const bool upwards : {true, false}) {
        add_first_legal(way, turns(way, present, knob.field, upwards));
      }
    }
    for (const auto& [rows, columns] : trades) {
      for (const bool upwards : {true, false}) {
        const std::vector<Schedule> turned = turns(way, present, rows, upwards);
        if (!turned.empty()) add_first_legal(way, turns(way, turned.front(), columns, !upwards));
      }
    }
  }
  return found;
}

}  // namespace keener::opencl
