#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "profile/result_folder.h"

namespace keener::profile {
namespace {

/// Tracks that are no thread's own get ids beyond any that Linux gives.
constexpr int first_made_up_id = 1 << 23;

class TraceWriter {
 public:
  explicit TraceWriter(const Recording& recording)
      : recording_(recording), places_(recording.spans.size()) {
    for (const auto& [kind, name, step] : recording.subjects) {
      std::string& arguments = arguments_.emplace_back();
      if (step) {
        std::vector<std::string> nodes;
        std::ranges::transform(step->nodes, std::back_inserter(nodes), json_string);
        arguments =
            fmt::format(R"("nodes":[{}],"detail":{},"shape":{},"device":{},"schedule":{})",
                        fmt::join(nodes, ","), json_string(step->detail), json_string(step->shape),
                        json_string(step->device), json_string(step->schedule));
      }
      names_.push_back(json_string(name));
    }
  }

  std::string write(std::span<const Lane> lanes) && {
    for (const Lane& lane : lanes) add_lane(lane);
    for (std::size_t index = 0; index < recording_.spans.size(); ++index) add_arrow(index);
    for (const auto& [key, series] : recording_.readings.series) add_series(series);
    return text_ + "\n]}\n";
  }

 private:
  struct Place {
    int pid = 0;
    int tid = 0;
  };

  /// Microseconds, exactly.
  static std::string time_text(int64_t nanoseconds) {
    return fmt::format(FMT_COMPILE("{}.{:03}"), nanoseconds / 1000, nanoseconds % 1000);
  }

  template <typename... Values>
  void add(Place place, fmt::format_string<Values...> format, Values&&... values) {
    text_ += text_.back() == '[' ? "\n{" : ",\n{";
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    fmt::format_to(std::back_inserter(text_), FMT_COMPILE(R"(,"pid":{},"tid":{}}})"), place.pid,
                   place.tid);
  }

  void add_name(Place place, std::string_view what, std::string_view name) {
    add(place, R"("ph":"M","name":"{}","args":{{"name":{}}})", what, json_string(name));
  }

  int pid_of(const Track& track) {
    const std::string name = recording_.group_name(track);
    const auto [entry, is_new] = pids_.try_emplace(name, track.process);
    if (is_new && track.process == 0) entry->second = next_id_++;
    if (is_new) add_name({entry->second, 0}, "process_name", name);
    return entry->second;
  }

  void add_lane(const Lane& lane) {
    const Track& track = *lane.track;
    // A thread's runs, steps and calls nest, and so can share its own track.
    const bool is_threads_own =
        track.thread != 0 && track.kind != Kind::running && lane.number == 0;
    const Place place{pid_of(track), is_threads_own ? track.thread : next_id_++};
    const std::string name = recording_.track_name(track);
    if (named_.insert(place.tid).second)
      add_name(place, "thread_name", is_threads_own ? name.substr(0, name.rfind(':')) : name);
    for (const int index : lane.spans) {
      const Span& span = recording_.spans[index];
      places_[index] = place;
      add(place, R"("ph":"X","cat":"{}","name":{},"ts":{},"dur":{},"args":{{{}}})",
          name_of(recording_.kind_of(span)), names_[span.subject], time_text(span.time.begin),
          time_text(span.time.size()), arguments_of(span));
    }
  }

  [[nodiscard]] std::string arguments_of(const Span& span) const {
    const Subject& subject = recording_.subjects[span.subject];
    if (is_task(subject.kind)) {
      return fmt::format(R"("queued_ts":{},"{}":{})", time_text(span.time.begin - span.other_time),
                         subject.kind == Kind::kernel ? "work_items" : "bytes", span.amount);
    }
    if (subject.kind == Kind::request)
      return fmt::format(R"("queued_us":{})", time_text(span.other_time));
    if (subject.kind == Kind::program) return fmt::format(R"("modelled_cycles":{})", span.amount);
    if (!subject.step || span.other_time < 0) return arguments_[span.subject];
    return fmt::format(R"({},"{}_us":{})", arguments_[span.subject],
                       subject.step->modelled_operations > 0 ? "modelled" : "device",
                       time_text(span.other_time));
  }

  void add_arrow(std::size_t task) {
    const Span& span = recording_.spans[task];
    if (span.cause < 0) return;
    add(places_[span.cause], R"("ph":"s","cat":"enqueue","name":"enqueue","id":{},"ts":{})", task,
        time_text(recording_.spans[span.cause].time.begin));
    add(places_[task], R"("ph":"f","bp":"e","cat":"enqueue","name":"enqueue","id":{},"ts":{})",
        task, time_text(span.time.begin));
  }

  void add_series(const Series& series) {
    const Metric& metric = series.metric();
    const Place place{pid_of({.device = metric.device}), 0};
    const std::string name = json_string(metric.name);
    const std::string unit = json_string(metric.unit.empty() ? "value" : metric.unit);
    const auto set = [&](int64_t time, double value) {
      add(place, R"("ph":"C","name":{},"ts":{},"args":{{{}:{}}})", name, time_text(time), unit,
          value);
    };
    for (const auto& [time, value] : series.points()) set(time.begin, value);
    set(series.points().back().time.end, 0);
  }

  const Recording& recording_;
  /// For each subject, as JSON.
  std::vector<std::string> names_;
  std::vector<std::string> arguments_;
  /// For each span.
  std::vector<Place> places_;
  std::map<std::string, int> pids_;
  std::set<int> named_;
  int next_id_ = first_made_up_id;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
};

}  // namespace

std::string trace_text(const Recording& recording, std::span<const Lane> lanes) {
  return TraceWriter(recording).write(lanes);
}

}  // namespace keener::profile
