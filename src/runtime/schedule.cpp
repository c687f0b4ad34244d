#include "runtime/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/layout.h"

namespace keener {
namespace {

// Users' banks and models hold these names, so none may change.
constexpr std::array<std::string_view, 13> algorithm_names{
    "reference", "direct", "depthwise", "winograd2", "winograd4", "winograd4_compact",
    "bands",     "slices", "bfloat16",  "transfer",  "paired",    "winograd4_paired",
    "streamed"};

struct Field {
  std::string_view name;
  int64_t Schedule::* member;
};

constexpr std::array fields{Field{"tile_rows", &Schedule::tile_rows},
                            Field{"tile_columns", &Schedule::tile_columns},
                            Field{"block_rows", &Schedule::block_rows},
                            Field{"block_columns", &Schedule::block_columns},
                            Field{"block_depth", &Schedule::block_depth},
                            Field{"joins", &Schedule::joins},
                            Field{"vector", &Schedule::vector},
                            Field{"group_rows", &Schedule::group_rows},
                            Field{"group_columns", &Schedule::group_columns},
                            Field{"group_depth", &Schedule::group_depth},
                            Field{"splits", &Schedule::splits}};
constexpr std::string_view prefetch_field = "prefetch=1";
constexpr std::string_view link_separator = "; ";

std::string algorithm_name(const Schedule& schedule) {
  return std::string(algorithm_names.at(static_cast<int>(schedule.algorithm)));
}

std::string sizes_text(std::string_view label, Shape sizes) {
  std::erase(sizes, 0);
  return sizes.empty() ? "" : " " + std::string(label) + " " + shape_text(sizes);
}

/// Such as "join 1-3 5-6", counting links from 1.
std::string joins_text(std::uint64_t joins) {
  std::string text = joins == 0 ? "apart" : "join";
  for (int link = 1; joins != 0;) {
    const int skipped = std::countr_zero(joins);
    const int joined = std::countr_one(joins >>= skipped);
    text += fmt::format(" {}-{}", link + skipped, link + skipped + joined);
    joins >>= joined;
    link += skipped + joined;
  }
  return text;
}

std::string encode_fields(const Schedule& schedule) {
  std::string text = algorithm_name(schedule);
  for (const auto& [name, member] : fields) {
    if (schedule.*member != 0) text += fmt::format(" {}={}", name, schedule.*member);
  }
  return schedule.prefetch ? fmt::format("{} {}", text, prefetch_field) : text;
}

/// Removes and returns what comes before the first `separator`.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + separator.size(), text.size()));
  return head;
}

std::optional<Schedule> decode_fields(std::string_view text) {
  const auto* const algorithm = std::ranges::find(algorithm_names, take_until(text, " "));
  if (algorithm == algorithm_names.end()) return std::nullopt;
  Schedule schedule{static_cast<Algorithm>(algorithm - algorithm_names.begin())};
  while (!text.empty()) {
    std::string_view word = take_until(text, " ");
    if (word == prefetch_field) {
      schedule.prefetch = true;
      continue;
    }
    const auto* const field = std::ranges::find(fields, take_until(word, "="), &Field::name);
    if (field == fields.end()) return std::nullopt;
    int64_t& number = schedule.*field->member;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc() || end != word.data() + word.size() || number < 0) return std::nullopt;
  }
  return schedule;
}

}  // namespace

std::string schedule_text(const Schedule& schedule) {
  if (schedule.algorithm == Algorithm::bands && schedule.links.empty()) {
    return joins_text(schedule.joins);
  }
  const auto if_several = [](int64_t count) { return count > 1 ? count : 0; };
  return algorithm_name(schedule) +
         sizes_text("tile", {schedule.tile_rows, schedule.tile_columns}) +
         sizes_text("block", {schedule.block_rows, schedule.block_columns, schedule.block_depth}) +
         sizes_text("vector", {schedule.vector}) +
         sizes_text("group", {schedule.group_rows, schedule.group_columns,
                              if_several(schedule.group_depth)}) +
         sizes_text("splits", {if_several(schedule.splits)}) +
         (schedule.prefetch ? " prefetch" : "");
}

std::string encode_schedule(const Schedule& schedule) {
  std::string text = encode_fields(schedule);
  for (const Schedule& link : schedule.links) (text += link_separator) += encode_fields(link);
  return text;
}

std::optional<Schedule> decode_schedule(std::string_view text) {
  std::optional<Schedule> schedule = decode_fields(take_until(text, link_separator));
  while (schedule && !text.empty()) {
    std::optional<Schedule> link = decode_fields(take_until(text, link_separator));
    if (!link) return std::nullopt;
    schedule->links.push_back(*std::move(link));
  }
  return schedule;
}

}  // namespace keener
