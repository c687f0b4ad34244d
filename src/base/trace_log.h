// Where a process that `keener profile` has started writes its events: memory that all of them
// share with the profiler. So a crash loses nothing, and a forked child just goes on.
//
// The OpenCL layer compiles this too, so it uses nothing else of Keener's.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace keener {

/// It holds the path of that memory.
inline constexpr const char* trace_variable = "KEENER_TRACE";

/// What `subject` names, and what `values` hold.
enum class TraceKind : std::uint32_t {
  /// Its writer has not finished, and may never.
  none,
  text,
  /// The model.
  run,
  /// A StepLabel; the time that it took by a model's clock, or -1.
  step,
  /// The model; the time that it waited, and whether it failed.
  request,
  /// An OpenCL function; the time that the layer itself took, and the id of what it enqueued.
  call,
  /// The kernel or the function; its queue's name, its id, when it was queued, and its work-items
  /// or bytes. Their times are by the device's clock.
  kernel,
  transfer,
  /// On a VTA. Nothing; its core, and its cycles.
  program,
  /// A module of that core; its active, stalled and idle cycles.
  module,
};

/// Refers to a text in the log. 0 is none.
using TraceText = std::uint32_t;

struct TraceEvent {
  TraceKind kind = TraceKind::none;
  TraceText subject = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::array<std::int64_t, 4> values{};
  /// The log sets these.
  std::int32_t process = 0;
  std::int32_t thread = 0;
};

inline std::int64_t trace_time(std::chrono::steady_clock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}
inline std::int64_t trace_now() { return trace_time(std::chrono::steady_clock::now()); }

/// Thread-safe, and free of locks. What comes once it is full is counted and dropped.
class TraceLog {
 public:
  /// All are of one size, so that a writer which dies half-way hides nobody else's.
  using Cell = TraceEvent;

  /// What is on: each is a bit.
  enum Source : std::uint32_t { engine = 1, opencl = 2 };

  /// Null unless a profiler wants this source's events.
  static TraceLog* of_process(Source source = engine);

  /// For the profiler, on memory that is all zeros.
  static TraceLog create(std::span<Cell> cells, std::uint32_t sources);

  void add(TraceEvent event);
  /// Each call takes new room.
  TraceText add_text(std::string_view text);

  // For the profiler. It copies the cells first, since some writers may still be alive.

  /// Those that have been taken, from the header on.
  [[nodiscard]] std::span<const Cell> taken() const;
  [[nodiscard]] std::int64_t dropped() const;
  /// Empty if there is no such text.
  static std::string text_in(std::span<const Cell> cells, std::int64_t text);

 private:
  struct Header;

  explicit TraceLog(std::span<Cell> cells) : cells_(cells) {}
  [[nodiscard]] Header& header() const;
  /// Empty if there is no room.
  std::span<Cell> take(std::size_t count);

  std::span<Cell> cells_;
};

}  // namespace keener
