#include "profile/offload.h"

#include <algorithm>
#include <set>

#include "profile/intervals.h"

namespace keener::profile {
namespace {

bool compiles(std::string_view function) {
  return function.find("Program") != std::string_view::npos ||
         function.starts_with("clCreateKernel");
}

}  // namespace

std::optional<Offload> offload_of(const Recording& recording) {
  std::vector<const Span*> tasks;
  std::vector<Range> compiling;
  // The device has been given work, or the host is busy giving it or waiting for it.
  std::vector<Range> under_way;
  for (const Span& span : recording.spans) {
    const Subject& subject = recording.subjects[span.subject];
    if (subject.kind == Kind::call) under_way.push_back(span.time);
    if (subject.kind == Kind::call && compiles(subject.name)) compiling.push_back(span.time);
    if (!is_task(subject.kind)) continue;
    tasks.push_back(&span);
    under_way.push_back({span.time.begin - span.other_time, span.time.begin});
  }
  if (tasks.empty()) return std::nullopt;
  std::ranges::sort(tasks, {}, [](const Span* task) { return task->time.begin; });
  const Intervals in_compiler(std::move(compiling));
  const Intervals in_driver(std::move(under_way));

  Offload offload;
  std::set<int> launched;
  int64_t busy_until = tasks.front()->time.begin;
  bool follows_transfer = false;
  for (const Span* task : tasks) {
    const bool is_transfer = recording.kind_of(*task) == Kind::transfer;
    const bool is_tiny = !is_transfer && task->time.size() < tiny_kernel_nanoseconds;
    const Range pause{busy_until, std::max(task->time.begin, busy_until)};
    offload.starved_ms += in_milliseconds(pause.size() - in_driver.within(pause));
    // Many drivers finish compiling a kernel at its first launch.
    if (is_transfer || !launched.insert(task->subject).second) {
      (is_transfer || follows_transfer ? offload.transfers_ms : offload.launches_ms) +=
          in_milliseconds(in_driver.within(pause) - in_compiler.within(pause));
    }
    // Of tasks that overlap, the earlier has the time.
    busy_until = std::max(task->time.end, pause.end);
    (is_transfer ? offload.transfers_ms
     : is_tiny   ? offload.launches_ms
                 : offload.kernels_ms) += in_milliseconds(busy_until - pause.end);
    ++(is_transfer ? offload.transfers : offload.kernels);
    if (is_tiny) ++offload.tiny_kernels;
    if (is_transfer) offload.transferred_bytes += static_cast<double>(task->amount);
    follows_transfer = is_transfer;
  }
  return offload;
}

double host_work_ms(const Recording& recording) {
  double total = 0;
  for (const auto& [track, runs] : recording.tracks) {
    if (track.kind != Kind::run) continue;
    const auto states =
        recording.tracks.find({track.process, "", track.thread, Kind::running, "state"});
    if (states == recording.tracks.end()) continue;
    std::vector<Range> stretches;
    for (const int index : states->second) {
      const Span& span = recording.spans[index];
      if (recording.kind_of(span) == Kind::running) stretches.push_back(span.time);
    }
    const Intervals running(std::move(stretches));
    for (std::size_t next = 1; next < runs.size(); ++next) {
      const Range pause{recording.spans[runs[next - 1]].time.end,
                        recording.spans[runs[next]].time.begin};
      total += in_milliseconds(std::max<int64_t>(running.within(pause), 0));
    }
  }
  return total;
}

}  // namespace keener::profile
