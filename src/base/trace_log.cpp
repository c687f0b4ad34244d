#include "base/trace_log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <tuple>
#include <utility>

namespace keener {

/// In the first cell.
struct TraceLog::Header {
  /// Its last digit changes with the cells' meaning, so that another release writes nothing.
  static constexpr std::uint64_t present_magic = 0x4b45'454e'4552'0001;

  std::uint64_t magic;
  std::uint32_t sources;
  /// It goes on rising past the end.
  std::atomic<std::uint64_t> taken;
};

namespace {

/// A text is a run of these. `subject` is the length from there to its end.
constexpr std::size_t text_offset = offsetof(TraceEvent, start);
constexpr std::size_t text_per_cell = sizeof(TraceEvent) - text_offset;
constexpr std::size_t longest_text = 64 << 10;

/// Asking the system would cost more than all the rest. Zeros until first needed.
thread_local std::pair<pid_t, pid_t> own_ids;

/// Its kind comes last, which says that the rest is there.
void publish(TraceEvent event, TraceEvent& cell) {
  const TraceKind kind = std::exchange(event.kind, TraceKind::none);
  cell = event;
  std::atomic_ref(cell.kind).store(kind, std::memory_order_release);
}

std::span<TraceEvent> map_cells(const char* path) {
  // A stale path may lead anywhere. Only the profiler's memory is sealed at its size.
  const int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (file < 0) return {};
  struct stat status{};
  const int seals = fcntl(file, F_GET_SEALS);
  void* memory = MAP_FAILED;
  if (seals > 0 && (seals & F_SEAL_SHRINK) != 0 && fstat(file, &status) == 0) {
    memory = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  close(file);
  if (memory == MAP_FAILED) return {};
  return {static_cast<TraceEvent*>(memory), status.st_size / sizeof(TraceEvent)};
}

}  // namespace

TraceLog* TraceLog::of_process(Source source) {
  static std::optional<TraceLog> log = []() -> std::optional<TraceLog> {
    const char* const path = std::getenv(trace_variable);
    const TraceLog found(path != nullptr ? map_cells(path) : std::span<Cell>());
    if (found.cells_.empty() || found.header().magic != Header::present_magic) return std::nullopt;
    pthread_atfork(nullptr, nullptr, [] { own_ids = {}; });
    return found;
  }();
  return log && (log->header().sources & source) != 0 ? &*log : nullptr;
}

TraceLog TraceLog::create(std::span<Cell> cells, std::uint32_t sources) {
  static_assert(sizeof(Header) <= sizeof(Cell));
  new (cells.data()) Header{Header::present_magic, sources, 1};
  return TraceLog(cells);
}

TraceLog::Header& TraceLog::header() const { return *reinterpret_cast<Header*>(cells_.data()); }

std::span<TraceEvent> TraceLog::take(std::size_t count) {
  const std::uint64_t first = header().taken.fetch_add(count, std::memory_order_relaxed);
  return first < cells_.size() && count <= cells_.size() - first ? cells_.subspan(first, count)
                                                                 : std::span<Cell>();
}

void TraceLog::add(TraceEvent event) {
  if (own_ids.first == 0) own_ids = {getpid(), gettid()};
  std::tie(event.process, event.thread) = own_ids;
  for (Cell& cell : take(1)) publish(event, cell);
}

TraceText TraceLog::add_text(std::string_view text) {
  text = text.substr(0, longest_text);
  const std::span<Cell> run = take((text.size() + text_per_cell - 1) / text_per_cell);
  for (Cell& cell : run) {
    Cell piece{TraceKind::text, static_cast<TraceText>(text.size())};
    text.remove_prefix(text.copy(reinterpret_cast<char*>(&piece) + text_offset, text_per_cell));
    publish(piece, cell);
  }
  return run.empty() ? 0 : static_cast<TraceText>(run.data() - cells_.data());
}

std::span<const TraceEvent> TraceLog::taken() const {
  return cells_.first(std::min<std::uint64_t>(header().taken, cells_.size()));
}

std::int64_t TraceLog::dropped() const {
  return static_cast<std::int64_t>(header().taken - taken().size());
}

std::string TraceLog::text_in(std::span<const Cell> cells, std::int64_t text) {
  std::string found;
  for (; text > 0 && text < std::ssize(cells) && cells[text].kind == TraceKind::text; ++text) {
    const std::size_t rest = cells[text].subject;
    found.append(reinterpret_cast<const char*>(&cells[text]) + text_offset,
                 std::min(rest, text_per_cell));
    if (rest <= text_per_cell || found.size() > longest_text) break;
  }
  return found;
}

}  // namespace keener
