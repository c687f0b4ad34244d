// All that was seen while a program ran. Times are nanoseconds from the recording's start.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/step_label.h"
#include "base/arithmetic.h"

namespace keener::profile {

/// On one thread, each of `run`, `step` and `call` lies within those before it.
enum class Kind { running, waiting, request, run, step, call, kernel, transfer, program };

std::string_view name_of(Kind kind);

constexpr bool is_task(Kind kind) { return kind == Kind::kernel || kind == Kind::transfer; }

struct Subject {
  Kind kind;
  std::string name;
  std::optional<StepLabel> step;
};

struct Span {
  Range time;
  int subject = 0;
  /// For a task: the index of the call that enqueued it, if that is known.
  int cause = -1;
  /// A kernel's work-items, a transfer's bytes or a program's cycles.
  int64_t amount = 0;
  /// For a task or a request: how long it was queued. For a step that runs on a device: how long it
  /// took there, or -1 if nothing says.
  int64_t other_time = 0;
};

/// One row of the timeline.
struct Track {
  /// A process, or 0 for a device.
  int process = 0;
  /// The device's name.
  std::string device;
  /// 0 for what belongs to no thread.
  int thread = 0;
  /// Orders one thread's tracks.
  Kind kind = Kind::running;
  std::string name;

  auto operator<=>(const Track&) const = default;
};

struct Metric {
  /// What a verdict may take it for. Each is a percentage.
  enum class Role { none, busy, stalled, memory_busy };

  struct Point {
    Range time;
    double value = 0;
  };

  std::string device;
  std::string name;
  std::string unit;
  /// Its points add up. Otherwise each is a level or a rate.
  bool is_count = false;
  Role role = Role::none;
};

/// Points are joined in pairs whenever they become too many, which keeps the total and the mean.
class Series {
 public:
  explicit Series(Metric metric) : metric_(std::move(metric)) {}

  void add(const Metric::Point& point);

  [[nodiscard]] const Metric& metric() const { return metric_; }
  [[nodiscard]] const std::vector<Metric::Point>& points() const { return points_; }
  /// A count's total, or else the mean over time.
  [[nodiscard]] double overall() const;
  [[nodiscard]] double highest() const { return highest_; }

 private:
  [[nodiscard]] Metric::Point joined(const Metric::Point& first, const Metric::Point& second) const;

  Metric metric_;
  std::vector<Metric::Point> points_;
  /// How many of those given make one of those kept, and how many the last one has.
  int64_t each_ = 1;
  int64_t in_last_ = 1;
  double highest_ = 0;
};

/// What the devices' sources give.
struct Readings {
  void add(const Metric& metric, Range time, double value);
  /// Only the first reason for each is kept.
  void lack(const std::string& what, const std::string& reason) { gaps.try_emplace(what, reason); }

  /// By device and name.
  std::map<std::pair<std::string, std::string>, Series> series;
  std::map<std::string, std::string> gaps;
};

struct ThreadTimes {
  int pid = 0;
  int tid = 0;
  std::string name;
  double running_ms = 0;
  /// Ready to run, and waiting for a CPU.
  double waiting_ms = 0;
  double asleep_ms = 0;
  /// Nothing where the kernel does not count them.
  std::optional<int64_t> migrations;
  /// It was not there at the start, and is not its process's first.
  bool is_started = false;
};

/// Of the cgroup that held the program back the most.
struct Throttling {
  std::string group;
  int64_t periods = 0;
  int64_t throttled_periods = 0;
  double throttled_ms = 0;
};

struct Overhead {
  int64_t samples = 0;
  /// Of CPU, in the profiler.
  double sampling_ms = 0;
  int64_t events = 0;
  /// Of CPU, in the program's own threads.
  double tracing_ms = 0;
  /// Events and threads' states that came after the data limit.
  int64_t dropped = 0;
};

struct Recording {
  /// Returns its index.
  int add_subject(Subject subject);
  int add_span(const Track& track, const Span& span);
  [[nodiscard]] Kind kind_of(const Span& span) const { return subjects[span.subject].kind; }

  /// Its process's or device's name, and its own, for people.
  [[nodiscard]] std::string group_name(const Track& track) const;
  [[nodiscard]] std::string track_name(const Track& track) const;

  int64_t duration = 0;
  std::vector<Subject> subjects;
  std::vector<Span> spans;
  /// Each one's spans, in no order.
  std::map<Track, std::vector<int>> tracks;
  /// By process and thread.
  std::map<std::pair<int, int>, ThreadTimes> threads;
  Readings readings;
  std::optional<Throttling> throttling;
  Overhead overhead;
};

/// A track whose spans overlap takes several. Each has its spans in order.
struct Lane {
  const Track* track;
  int number = 0;
  std::vector<int> spans;
};

std::vector<Lane> lanes_of(const Recording& recording);

constexpr double in_milliseconds(int64_t nanoseconds) {
  return 1e-6 * static_cast<double>(nanoseconds);
}

}  // namespace keener::profile
