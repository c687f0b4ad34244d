#include "profile/sources/threads.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/trace_log.h"
#include "base/words.h"
#include "bind/processes.h"

namespace keener::profile {
namespace {

constexpr int64_t millisecond = 1'000'000;
/// How often names and migrations are read, and new threads sought although no id is new.
constexpr int64_t survey_interval = 200 * millisecond;
/// A search of /proc is followed by a pause of so many times its length.
constexpr int64_t search_patience = 100;
/// A thread that has been still for so many times as long is read only once in that time.
constexpr int64_t dozing_factor = 16;
constexpr int64_t longest_doze = 8 * millisecond;
/// The kernel adds to a running thread's total at each tick, of which there are at least 100 a
/// second.
constexpr int64_t longest_tick = 10 * millisecond;

std::optional<int64_t> migrations_in(const std::filesystem::path& folder) {
  const std::string text = bind::text_if_any(folder / "sched");
  const std::size_t line = text.find("\nse.nr_migrations");
  if (line == std::string::npos) return std::nullopt;
  const std::size_t start = text.find(':', line) + 1;
  return whole_number(std::string_view(text).substr(start, text.find('\n', start) - start));
}

}  // namespace

ProcFile::ProcFile(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}

ProcFile::~ProcFile() { ::close(descriptor_); }

std::string_view ProcFile::read() {
  const ssize_t size = pread(descriptor_, text_.data(), text_.size(), 0);
  const std::string_view text(text_.data(), std::max<ssize_t>(size, 0));
  return text.substr(0, text.find('\n'));
}

ThreadSampler::ThreadSampler(Family family, int64_t most_spans, Recording& recording)
    : family_(std::move(family)),
      spans_left_(most_spans),
      recording_(recording),
      subjects_{recording.add_subject({Kind::running, "running"}),
                recording.add_subject({Kind::waiting, "waiting for a CPU"})},
      members_(family_.roots),
      own_thread_(gettid()) {}

void ThreadSampler::find_processes() {
  const bind::ProcFiles files;
  std::set<pid_t> present;
  bind::ProcessTable newcomers;
  for (const std::filesystem::path& entry : bind::entries_if_any("/proc")) {
    const auto pid = static_cast<pid_t>(whole_number(entry.filename().native()).value_or(0));
    if (pid == 0 || !present.insert(pid).second || known_.contains(pid)) continue;
    // What was there before a launch is none of its descendants.
    if (is_first_ && family_.are_launched) continue;
    if (const std::optional<bind::Process> process = files.find(pid)) newcomers[pid] = *process;
  }
  std::set<pid_t> tops;
  for (const auto& [pid, process] : newcomers) {
    const bool is_adopted = family_.are_launched && process.parent == getpid();
    if (is_adopted || members_.contains(process.parent)) tops.insert(pid);
  }
  for (const bind::Process& process : bind::family_of(newcomers, tops))
    members_.insert(process.id.pid);
  std::erase_if(members_, [&](pid_t pid) { return !present.contains(pid); });
  known_ = std::move(present);
}

void ThreadSampler::find_threads(pid_t process, int64_t now) {
  const bind::ProcFiles files;
  for (const pid_t id : files.threads(process)) {
    if (id == own_thread_ || threads_.contains(id)) continue;
    Thread& thread =
        threads_.try_emplace(id, files.folder(process) / "task" / std::to_string(id)).first->second;
    const auto totals = whole_numbers(thread.counters.read(), " ", 0);
    if (!totals || totals->size() < 2) {
      if (is_first_ || std::filesystem::exists(thread.folder)) {
        recording_.readings.lack("some threads' times", fmt::format("{}/schedstat cannot be read",
                                                                    thread.folder.string()));
      }
      threads_.erase(id);
      continue;
    }
    thread.times = &(recording_.threads[{process, id}] = {.pid = process, .tid = id});
    thread.times->is_started = !is_first_ && id != process;
    thread.born = is_first_ ? now : std::max<int64_t>(now - (*totals)[0] - (*totals)[1], 0);
    thread.changed_at = thread.born;
    if (is_first_) {
      thread.running = (*totals)[0];
      thread.waiting = (*totals)[1];
      thread.migrations_before = migrations_in(thread.folder).value_or(0);
    }
    read_details(thread);
    // It may soon take another name, or run another program.
    thread.has_news = true;
    next_survey_ = std::min(next_survey_, now + longest_tick);
  }
}

void ThreadSampler::read_details(Thread& thread) {
  if (!std::exchange(thread.has_news, false)) return;
  if (ProcFile name(thread.folder / "comm"); !name.read().empty()) thread.times->name = name.read();
  if (const std::optional<int64_t> migrations = migrations_in(thread.folder)) {
    thread.times->migrations = *migrations - thread.migrations_before;
  }
}

void ThreadSampler::add_span(Thread& thread, Kind kind, Range time) {
  if (time.size() <= 0) return;
  Span* const latest = thread.latest_span >= 0 ? &recording_.spans[thread.latest_span] : nullptr;
  if (latest != nullptr && latest->time.end == time.begin && recording_.kind_of(*latest) == kind) {
    latest->time.end = time.end;
  } else if (--spans_left_ < 0) {
    ++recording_.overhead.dropped;
  } else {
    thread.latest_span =
        recording_.add_span({thread.times->pid, "", thread.times->tid, Kind::running, "state"},
                            {time, subjects_[kind == Kind::running ? 0 : 1]});
  }
}

/// The totals are exact. Where they fall between two samples is not, so they are put at the end.
bool ThreadSampler::read(Thread& thread, int64_t now) {
  const int64_t doze = std::min((thread.read_at - thread.changed_at) / dozing_factor, longest_doze);
  if (now - thread.read_at < doze) return true;
  const auto totals = whole_numbers(thread.counters.read(), " ", 0);
  if (!totals || totals->size() < 2) return false;
  const int64_t since = now - std::exchange(thread.read_at, now);
  const int64_t ran =
      std::max<int64_t>((*totals)[0] - std::exchange(thread.running, (*totals)[0]), 0);
  const int64_t waited =
      std::max<int64_t>((*totals)[1] - std::exchange(thread.waiting, (*totals)[1]), 0);
  if (ran + waited == 0) return true;
  thread.times->running_ms += in_milliseconds(ran);
  thread.times->waiting_ms += in_milliseconds(waited);
  thread.changed_at = now;
  thread.has_news = true;

  const int64_t free_from =
      thread.latest_span >= 0 ? recording_.spans[thread.latest_span].time.end : thread.born;
  int64_t start = std::max(now - ran - waited, free_from);
  // What looks like a short sleep between two long stretches is only the tick's lateness.
  if (start - free_from < std::min({since, ran + waited, longest_tick})) start = free_from;
  add_span(thread, Kind::waiting, Range{start, std::min(start + waited, now)});
  add_span(thread, Kind::running, Range{start + waited, std::min(start + waited + ran, now)});
  return true;
}

int64_t ThreadSampler::sample(int64_t now) {
  ++recording_.overhead.samples;
  const bool surveys = now >= next_survey_;
  if (surveys) next_survey_ = now + survey_interval;
  if (now >= next_search_) {
    const std::string_view load = load_.read();
    const std::string_view latest_id = load.substr(load.rfind(' ') + 1);
    if (surveys || latest_id != latest_id_) {
      latest_id_ = latest_id;
      const int64_t start = trace_now();
      find_processes();
      for (const pid_t process : members_) find_threads(process, now);
      if (!is_first_)
        next_search_ = now + std::min(search_patience * (trace_now() - start), survey_interval);
    }
  }
  const int64_t start = trace_now();
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const bool is_alive = read(entry->second, now);
    if (!is_alive) close(entry->second, entry->second.read_at);
    entry = is_alive ? std::next(entry) : threads_.erase(entry);
  }
  const int64_t cost = trace_now() - start;
  if (surveys) {
    for (auto& [id, thread] : threads_) read_details(thread);
    is_any_alive_ = std::ranges::any_of(
        members_, [](pid_t pid) { return bind::ProcFiles().find(pid).has_value(); });
  }
  is_first_ = false;
  return cost;
}

void ThreadSampler::close(Thread& thread, int64_t now) {
  ThreadTimes& times = *thread.times;
  times.asleep_ms =
      std::max(in_milliseconds(now - thread.born) - times.running_ms - times.waiting_ms, 0.0);
}

void ThreadSampler::finish(int64_t now) {
  for (auto& [id, thread] : threads_) {
    thread.changed_at = thread.read_at;
    const bool is_alive = read(thread, now);
    read_details(thread);
    close(thread, is_alive ? now : thread.read_at);
  }
  if (!migrations_in("/proc/self")) {
    recording_.readings.lack("migrations", "this kernel has no /proc/PID/sched");
  }
}

}  // namespace keener::profile
