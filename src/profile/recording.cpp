#include "profile/recording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>

namespace keener::profile {
namespace {

/// For one metric: half a minute at a point each millisecond.
constexpr std::size_t most_points = 1 << 15;

}  // namespace

std::string_view name_of(Kind kind) {
  constexpr std::array names{"running", "waiting", "request",  "run",    "step",
                             "call",    "kernel",  "transfer", "program"};
  return names.at(static_cast<std::size_t>(kind));
}

Metric::Point Series::joined(const Metric::Point& first, const Metric::Point& second) const {
  const Range time{std::min(first.time.begin, second.time.begin),
                   std::max(first.time.end, second.time.end)};
  if (metric_.is_count) return {time, first.value + second.value};
  const double share = static_cast<double>(second.time.size()) /
                       static_cast<double>(first.time.size() + second.time.size());
  return {time, std::lerp(first.value, second.value, share)};
}

void Series::add(const Metric::Point& point) {
  highest_ = std::max(highest_, point.value);
  if (in_last_ < each_) {
    points_.back() = joined(points_.back(), point);
    ++in_last_;
    return;
  }
  if (points_.size() == most_points) {
    for (std::size_t i = 0; i < most_points / 2; ++i)
      points_[i] = joined(points_[2 * i], points_[2 * i + 1]);
    points_.resize(most_points / 2);
    each_ *= 2;
  }
  points_.push_back(point);
  in_last_ = 1;
}

double Series::overall() const {
  double total = 0;
  double length = 0;
  for (const auto& [time, value] : points_) {
    total += metric_.is_count ? value : value * static_cast<double>(time.size());
    length += static_cast<double>(time.size());
  }
  return metric_.is_count ? total : total / length;
}

void Readings::add(const Metric& metric, Range time, double value) {
  if (time.size() <= 0 || !std::isfinite(value)) return;
  series.try_emplace({metric.device, metric.name}, metric).first->second.add({time, value});
}

int Recording::add_subject(Subject subject) {
  subjects.push_back(std::move(subject));
  return static_cast<int>(subjects.size()) - 1;
}

int Recording::add_span(const Track& track, const Span& span) {
  spans.push_back(span);
  return tracks[track].emplace_back(static_cast<int>(spans.size()) - 1);
}

std::string Recording::group_name(const Track& track) const {
  if (track.process == 0) return track.device;
  auto first = threads.find({track.process, track.process});
  if (first == threads.end()) first = threads.lower_bound({track.process, 0});
  const bool is_known = first != threads.end() && first->second.pid == track.process;
  return fmt::format("{} {}", is_known ? first->second.name : "process", track.process);
}

std::string Recording::track_name(const Track& track) const {
  if (track.thread == 0) return track.name;
  const auto thread = threads.find({track.process, track.thread});
  return fmt::format("{} {}: {}", thread != threads.end() ? thread->second.name : "thread",
                     track.thread, track.name);
}

std::vector<Lane> lanes_of(const Recording& recording) {
  std::vector<Lane> lanes;
  for (auto& [track, given] : recording.tracks) {
    std::vector<int> spans = given;
    std::ranges::stable_sort(spans, {}, [&](int span) { return recording.spans[span].time.begin; });
    const std::size_t first = lanes.size();
    // The lanes that are in use by their ends, and the others by their numbers.
    using Use = std::pair<int64_t, int>;
    std::priority_queue<Use, std::vector<Use>, std::greater<>> taken;
    std::priority_queue<int, std::vector<int>, std::greater<>> free;
    for (const int span : spans) {
      const Range time = recording.spans[span].time;
      for (; !taken.empty() && taken.top().first <= time.begin; taken.pop())
        free.push(taken.top().second);
      if (free.empty())
        free.push(lanes.emplace_back(&track, static_cast<int>(lanes.size() - first)).number);
      lanes[first + free.top()].spans.push_back(span);
      taken.emplace(time.end, free.top());
      free.pop();
    }
  }
  std::ranges::stable_partition(lanes, [](const Lane& lane) { return lane.track->process != 0; });
  return lanes;
}

}  // namespace keener::profile
