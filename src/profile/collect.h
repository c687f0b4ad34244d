// Recording a program: one that is launched, one that runs already, or work in this process.
#pragma once

#include <sys/types.h>

#include <functional>

#include "profile/recording.h"

namespace keener::profile {

struct Settings {
  /// In nanoseconds.
  int64_t interval = 1'000'000;
  /// For the programs' events, and half as much again for the threads' states.
  std::size_t data_limit = std::size_t{128} << 20;
  /// The recording ends then. A launched command is left to run on.
  std::optional<double> seconds;
  /// As Targets takes them.
  std::vector<std::string> devices;
  bool traces_opencl = true;
  bool traces_steps = true;
  bool reads_counters = true;
  bool reads_npu = true;
};

struct Launched {
  Recording recording;
  /// As waitpid gave it.
  int wait_status = 0;
};

/// A process may call one of these, once, before it has a second thread or has used OpenCL.
Launched record_command(const std::vector<std::string>& command, const Settings& settings);
/// Until they have all ended, or `should_stop` says so.
Recording record_processes(const std::vector<pid_t>& pids, const Settings& settings,
                           const std::function<bool()>& should_stop);
/// Of this process. What `prepare` opens can be traced, but only `work` is recorded.
Recording record_work(const std::function<void()>& prepare, const std::function<void()>& work,
                      const Settings& settings);

}  // namespace keener::profile
