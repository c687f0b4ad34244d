#include "profile/collect.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <future>
#include <thread>

#include "base/file.h"
#include "bind/launch.h"
#include "bind/processes.h"
#include "profile/events.h"
#include "profile/sources/quota.h"
#include "profile/sources/source.h"
#include "profile/sources/threads.h"
#include "profile/spool.h"

namespace keener::profile {
namespace {

using Nanoseconds = std::chrono::nanoseconds;

/// Where a sample costs more than this share of the interval, as with thousands of threads, samples
/// come less often.
constexpr int64_t pause_per_cost = 50;
constexpr int64_t longest_pause = 100'000'000;
/// Twice in a quota's usual period.
constexpr int64_t quota_interval = 50'000'000;

double thread_cpu_ms() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return in_milliseconds(used.tv_sec * std::nano::den + used.tv_nsec);
}

/// Reads the devices on a thread of its own, since a vendor's call may take many intervals.
class DeviceWatch {
 public:
  explicit DeviceWatch(const Settings& settings) : targets_(settings.devices) {
    const SourceSetting setting{"/", settings.interval, targets_, readings_};
    const auto open = [&](std::string_view name, auto opener, bool is_on = true) {
      if (!is_on || !targets_.may_include(name)) return;
      if (std::unique_ptr<Source> source = opener(setting)) sources_.push_back(std::move(source));
    };
    open("drm", open_drm);
    open("level-zero", open_level_zero, settings.reads_counters);
    open("npu", open_npu, settings.reads_npu);
    open("nvml", open_nvml);
  }

  void start(int64_t origin, int64_t interval) {
    if (sources_.empty()) return;
    thread_ = std::jthread([this, origin, interval](const std::stop_token& stop) {
      std::vector<int64_t> due(sources_.size());
      std::mutex mutex;
      std::unique_lock lock(mutex);
      for (bool is_last = false; !is_last;) {
        is_last = stop.stop_requested() && due.front() > 0;
        for (std::size_t i = 0; i < sources_.size(); ++i) {
          const int64_t now = trace_now() - origin;
          if (now < due[i] && !is_last) continue;
          sources_[i]->read(now, readings_);
          due[i] = now + std::max(sources_[i]->period(), interval);
        }
        const Nanoseconds pause(std::ranges::min(due) - (trace_now() - origin));
        std::condition_variable_any().wait_for(lock, stop, pause, [] { return false; });
      }
      used_ms_ = thread_cpu_ms();
    });
  }

  void finish(Recording& recording) {
    thread_ = {};
    targets_.add_unmatched(readings_);
    recording.readings.series.merge(readings_.series);
    recording.readings.gaps.merge(readings_.gaps);
    recording.overhead.sampling_ms += used_ms_;
  }

 private:
  Targets targets_;
  Readings readings_;
  std::vector<std::unique_ptr<Source>> sources_;
  double used_ms_ = 0;
  std::jthread thread_;
};

/// `wait(pause)` returns false once the program has ended. `begin` sets it going.
struct Program {
  ThreadSampler::Family family;
  std::function<void()> begin = [] {};
  std::function<bool(Nanoseconds pause, const ThreadSampler&)> wait;
};

void take_events(Spool& spool, int64_t origin, Recording& recording) {
  const std::span<const TraceEvent> shared = spool.log().taken();
  const std::vector<TraceEvent> cells(shared.begin(), shared.end());
  // Not earlier, or the last events would seem to lie beyond it.
  const int64_t duration = std::exchange(recording.duration, trace_now() - origin);
  const int64_t layer_time = add_events(cells, origin, recording);
  recording.duration = duration;
  for (const Span& span : recording.spans)
    recording.duration = std::max(recording.duration, span.time.end);
  Overhead& overhead = recording.overhead;
  overhead.dropped += spool.log().dropped();
  overhead.tracing_ms = in_milliseconds(layer_time) +
                        1e3 * seconds_per_event() * static_cast<double>(overhead.events);
}

Recording record(const Program& program, const Settings& settings, Spool* spool) {
  // It keeps a file open for each thread.
  allow_many_open_files();
  Recording recording;
  DeviceWatch devices(settings);
  ThreadSampler threads(program.family,
                        static_cast<int64_t>(settings.data_limit / 2 / sizeof(Span)), recording);
  QuotaWatch quotas("/");
  const int64_t origin = trace_now();
  const auto now = [&] { return trace_now() - origin; };
  threads.sample(0);
  quotas.look(threads.processes());
  const double cpu_before = thread_cpu_ms();
  devices.start(origin, settings.interval);
  program.begin();

  int64_t pause = settings.interval;
  // Soon at first, when a program is likeliest to join a group.
  int64_t quota_due = 0;
  while (program.wait(Nanoseconds(pause), threads)) {
    const int64_t start = now();
    if (settings.seconds && in_milliseconds(start) >= 1e3 * *settings.seconds) break;
    const int64_t cost = threads.sample(start);
    pause = std::max(settings.interval, std::min(pause_per_cost * cost, longest_pause));
    if (start < quota_due) continue;
    quotas.look(threads.processes());
    quota_due = start + std::min(start, quota_interval);
  }
  recording.duration = now();
  threads.finish(recording.duration);
  quotas.look(threads.processes());
  recording.throttling = quotas.worst();
  recording.overhead.sampling_ms += thread_cpu_ms() - cpu_before;
  devices.finish(recording);
  if (spool != nullptr) take_events(*spool, origin, recording);
  return recording;
}

std::uint32_t sources_of(const Settings& settings) {
  return (settings.traces_steps ? TraceLog::engine : 0U) |
         (settings.traces_opencl ? TraceLog::opencl : 0U);
}

}  // namespace

Launched record_command(const std::vector<std::string>& command, const Settings& settings) {
  Spool spool(settings.data_limit, sources_of(settings));
  spool.announce();
  bind::Launch launch(command);
  Spool::withdraw();
  Recording recording =
      record({{{launch.pid()}, /*are_launched=*/true},
              [&] { launch.start(); },
              [&](Nanoseconds pause, const ThreadSampler&) { return !launch.wait_for_end(pause); }},
             settings, &spool);
  while (!launch.wait_for_end(std::chrono::hours(1))) continue;
  return {std::move(recording), launch.wait_status()};
}

Recording record_processes(const std::vector<pid_t>& pids, const Settings& settings,
                           const std::function<bool()>& should_stop) {
  for (const pid_t pid : pids) {
    if (!bind::ProcFiles().find(pid)) fail(ErrorKind::invalid_input, "there is no process {}", pid);
  }
  const auto wait = [&](Nanoseconds pause, const ThreadSampler& threads) {
    std::this_thread::sleep_for(pause);
    return threads.is_any_alive() && !should_stop();
  };
  Recording recording =
      record({.family = {{pids.begin(), pids.end()}}, .wait = wait}, settings, nullptr);
  recording.readings.lack("OpenCL's calls and tasks, and Keener's steps and requests",
                          "only a program that the profiler has started can be traced");
  return recording;
}

Recording record_work(const std::function<void()>& prepare, const std::function<void()>& work,
                      const Settings& settings) {
  Spool spool(settings.data_limit, sources_of(settings));
  spool.announce();
  prepare();
  // The work has the new thread, since the sampler leaves its own out.
  std::future<void> done;
  Recording recording = record({{{getpid()}},
                                [&] { done = std::async(std::launch::async, work); },
                                [&](Nanoseconds pause, const ThreadSampler&) {
                                  return done.wait_for(pause) != std::future_status::ready;
                                }},
                               settings, &spool);
  done.get();
  return recording;
}

}  // namespace keener::profile
