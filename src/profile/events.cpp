#include "profile/events.h"

#include <algorithm>
#include <unordered_map>

namespace keener::profile {
namespace {

/// A device's clock may start anywhere, so its times are only ever subtracted, and that may wrap.
int64_t difference(int64_t later, int64_t earlier) {
  return static_cast<int64_t>(static_cast<std::uint64_t>(later) -
                              static_cast<std::uint64_t>(earlier));
}

class EventReader {
 public:
  EventReader(std::span<const TraceEvent> cells, int64_t origin, Recording& recording)
      : cells_(cells), origin_(origin), recording_(recording) {}

  int64_t read() {
    for (const TraceEvent& event : cells_.subspan(1)) {
      if (event.kind == TraceKind::none || event.kind == TraceKind::text) continue;
      ++recording_.overhead.events;
      if (event.kind == TraceKind::kernel || event.kind == TraceKind::transfer) {
        queues_[event.values[0]].push_back(&event);
      } else if (const Range time{difference(event.start, origin_), difference(event.end, origin_)};
                 is_plausible(time.begin) && is_plausible(time.end) && time.size() >= 0) {
        add_from_host(event, time);
      }
    }
    std::map<std::string, int> queues_of_device;
    for (auto& [name, tasks] : queues_) {
      const std::string device = "OpenCL: " + TraceLog::text_in(cells_, name);
      add_queue({.device = device,
                 .kind = Kind::kernel,
                 .name = fmt::format("queue {:2}", ++queues_of_device[device])},
                tasks);
    }
    credit_steps();
    return layer_time_;
  }

 private:
  /// A task, on its way to the host's clock.
  struct Task {
    const TraceEvent* event;
    int call;
    /// When it was queued: by the device's clock, from its queue's first.
    int64_t queued;
  };

  [[nodiscard]] bool is_plausible(int64_t length) const {
    return length >= 0 && length <= recording_.duration;
  }
  [[nodiscard]] int64_t plausible(int64_t length) const {
    return is_plausible(length) ? length : 0;
  }

  int subject_of(Kind kind, TraceText text, std::string_view suffix = "") {
    const auto [entry, is_new] = subjects_.try_emplace({kind, text, suffix});
    if (!is_new) return entry->second;
    Subject subject{kind, TraceLog::text_in(cells_, text) + std::string(suffix)};
    if (kind == Kind::step) {
      subject.step = decode_step_label(subject.name);
      subject.name = subject.step ? subject.step->op : "step";
    }
    return entry->second = recording_.add_subject(std::move(subject));
  }

  void add_from_host(const TraceEvent& event, Range time) {
    const auto on_thread = [&](Kind kind, const char* name, int64_t other_time = 0) {
      return recording_.add_span(
          {event.process, "", event.thread, kind, name},
          {.time = time, .subject = subject_of(kind, event.subject), .other_time = other_time});
    };
    switch (event.kind) {
      case TraceKind::run: on_thread(Kind::run, "runs"); break;
      case TraceKind::step:
        on_thread(Kind::step, "steps", std::clamp<int64_t>(event.values[0], -1, longest_time));
        break;
      case TraceKind::call: {
        const int span = on_thread(Kind::call, "OpenCL calls");
        layer_time_ += plausible(event.values[0]);
        if (event.values[1] != 0) calls_[{event.process, event.values[1]}] = span;
        break;
      }
      case TraceKind::request:
        recording_.add_span({.process = event.process, .kind = Kind::request, .name = "requests"},
                            {.time = time,
                             .subject = subject_of(Kind::request, event.subject,
                                                   event.values[1] != 0 ? " (failed)" : ""),
                             .other_time = plausible(event.values[0])});
        break;
      case TraceKind::program:
      case TraceKind::module: add_from_card(event, time); break;
      default: break;
    }
  }

  void add_from_card(const TraceEvent& event, Range time) {
    const std::string device = fmt::format("VTA of process {}, modelled", event.process);
    if (event.kind == TraceKind::program) {
      recording_.add_span({.device = device,
                           .kind = Kind::program,
                           .name = fmt::format("core {:2}", event.values[0])},
                          {.time = time,
                           .subject = subject_of(Kind::program, 0, "VTA program"),
                           .amount = std::clamp<int64_t>(event.values[1], 0, longest_time)});
      return;
    }
    const std::string module = TraceLog::text_in(cells_, event.subject);
    const std::array states{"active", "stalled", "idle"};
    for (std::size_t state = 0; state < states.size(); ++state) {
      recording_.readings.add(
          {device, fmt::format("{} {}", module, states[state]), "cycles", /*is_count=*/true}, time,
          static_cast<double>(std::max<int64_t>(event.values[state], 0)));
    }
  }

  /// Each task was queued at some moment within its call, which bounds the offset between the two
  /// clocks. One offset serves as many tasks in a row as it can; where the clocks drift, a new one
  /// takes over. The least that fits is the nearest, since a driver queues early in the call.
  void add_queue(const Track& track, const std::vector<const TraceEvent*>& events) {
    std::vector<Task> tasks;
    for (const TraceEvent* event : events) {
      const auto call = calls_.find({event->process, event->values[1]});
      const int64_t queued = difference(event->values[2], events.front()->values[2]);
      if (call != calls_.end() && queued > -longest_time && queued < longest_time) {
        tasks.push_back({event, call->second, queued});
      }
    }
    for (auto first = tasks.begin(); first != tasks.end();) {
      Range offsets{INT64_MIN, INT64_MAX};
      auto end = first;
      for (; end != tasks.end(); ++end) {
        const Range own = recording_.spans[end->call].time.shifted(-end->queued);
        const Range both{std::max(offsets.begin, own.begin), std::min(offsets.end, own.end)};
        if (both.size() < 0) break;
        offsets = both;
      }
      for (; first != end; ++first) add_task(track, *first, first->queued + offsets.begin);
    }
  }

  void add_task(const Track& track, const Task& task, int64_t queued_at) {
    const TraceEvent& event = *task.event;
    const int64_t waited = plausible(difference(event.start, event.values[2]));
    const int64_t length = difference(event.end, event.start);
    if (!is_plausible(length)) return;
    const Kind kind = event.kind == TraceKind::kernel ? Kind::kernel : Kind::transfer;
    recording_.add_span(
        track, {Range{0, length}.shifted(queued_at + waited), subject_of(kind, event.subject),
                task.call, std::max<int64_t>(event.values[3], 0), waited});
    device_time_of_call_[task.call] += length;
  }

  /// A step on OpenCL only enqueues. Its time is that of the tasks which its calls have started.
  void credit_steps() {
    for (const auto& [track, steps] : recording_.tracks) {
      if (track.kind != Kind::step) continue;
      const auto calls =
          recording_.tracks.find({track.process, "", track.thread, Kind::call, "OpenCL calls"});
      if (calls == recording_.tracks.end()) continue;
      // One thread has logged them, so both are in the order of their ends.
      auto step = steps.begin();
      for (const int call : calls->second) {
        const Range time = recording_.spans[call].time;
        while (step != steps.end() && recording_.spans[*step].time.end < time.end) ++step;
        const auto took = device_time_of_call_.find(call);
        if (step == steps.end() || took == device_time_of_call_.end()) continue;
        Span& owner = recording_.spans[*step];
        if (owner.time.begin > time.begin) continue;
        owner.other_time = std::max<int64_t>(owner.other_time, 0) + took->second;
      }
    }
  }

  /// Two weeks: beyond any real time, and far from overflowing.
  static constexpr int64_t longest_time = int64_t{1} << 50;

  std::span<const TraceEvent> cells_;
  int64_t origin_;
  Recording& recording_;
  std::map<std::tuple<Kind, TraceText, std::string_view>, int> subjects_;
  /// By the text that names each.
  std::map<int64_t, std::vector<const TraceEvent*>> queues_;
  /// By process and id.
  std::map<std::pair<int, int64_t>, int> calls_;
  std::unordered_map<int, int64_t> device_time_of_call_;
  int64_t layer_time_ = 0;
};

}  // namespace

int64_t add_events(std::span<const TraceEvent> cells, int64_t origin, Recording& recording) {
  return EventReader(cells, origin, recording).read();
}

}  // namespace keener::profile
