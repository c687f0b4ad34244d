#include "openvx/nodes/features/corners.h"

#include <algorithm>

#include "openvx/nodes/features/loops.h"
#include "openvx/nodes/kernels.h"
#include "openvx/nodes/strips.h"

namespace keener::vx {
namespace {

template <typename Score>
std::vector<Corner> corners_in_strip(const CornerSearch<Score>& search, const Strip& strip) {
  const Rectangle& area = search.area;
  const int64_t width = area.x.size();
  ScratchRows spare(strip.scratch, width);
  std::array rows{spare.take<Score>(), spare.take<Score>(), spare.take<Score>()};
  auto* const marks = spare.take<uint8_t>();
  auto* const columns = spare.take<uint16_t>();
  for (Score* row : rows) row[-1] = row[width] = 0;
  const auto scorer = search.make_scorer(spare.rest());
  const auto advance_to = [&](int64_t y) {
    std::ranges::rotate(rows, rows.begin() + 1);
    if (y < area.y.begin || y >= area.y.end) {
      std::fill_n(rows[2], width, Score{});
    } else {
      scorer(y, rows[2]);
    }
  };

  const auto& peaks = loops<PeakLoops<Score>>();
  const auto mark = search.wants_peaks ? peaks.mark_peaks : peaks.mark_all;
  const auto list = loops<MarkLoops>().list;
  std::vector<Corner> corners;
  advance_to(strip.rows.begin - 1);
  advance_to(strip.rows.begin);
  for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
    advance_to(y + 1);
    mark(rows.data(), width, search.floor, marks);
    for (const uint16_t column : std::span(columns, list(marks, width, columns))) {
      corners.push_back({static_cast<uint16_t>(area.x.begin + column), static_cast<uint16_t>(y),
                         static_cast<float>(rows[1][column])});
    }
  }
  return corners;
}

}  // namespace

template <typename Score>
std::vector<Corner> CornerSearch<Score>::run(Team& team) const {
  const int64_t width = area.x.size();
  const int64_t own_bytes = 3 * ScratchRows::bytes<Score>(width) +
                            ScratchRows::bytes<uint8_t>(width) +
                            ScratchRows::bytes<uint16_t>(width);
  const Strips strips(team, area);
  std::vector<std::vector<Corner>> found(strips.count());
  strips.for_each(own_bytes + scratch_bytes,
                  [&](const Strip& strip) { found[strip.index] = corners_in_strip(*this, strip); });
  if (found.size() == 1) return std::move(found.front());
  std::vector<Corner> all;
  for (const std::vector<Corner>& some : found) all.insert(all.end(), some.begin(), some.end());
  return all;
}

template struct CornerSearch<uint8_t>;
template struct CornerSearch<float>;

void make_room_for_corners(const Call& call, Wanted wanted, int index, int64_t most) {
  if (call.form(index).count == 0) wanted[index].count = most;
}

void report_corners(const Call& call, int index, std::span<const Corner> corners) {
  assign_count(call, index + 1, corners.size());
  std::vector<vx_keypoint_t> points(std::min(corners.size(), call.form(index).count));
  std::ranges::transform(corners.first(points.size()), points.begin(), [](const Corner& corner) {
    return vx_keypoint_t{
        .x = corner.x, .y = corner.y, .strength = corner.strength, .tracking_status = 1};
  });
  call.get<Array>(index).assign<vx_keypoint_t>(points);
}

}  // namespace keener::vx
