// Commands that have been enqueued, and whose times the device has yet to give.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/trace_log.h"

namespace keener::layer {

/// Thread-safe. It is asked on the program's own threads, when they wait for the device. A callback
/// for each command would run on the driver's, and hold up the next command. It calls the driver
/// under no lock, since the driver may call the program back under one of its own.
class Pending {
 public:
  struct Command {
    /// It is released once it has been read.
    cl_event event;
    TraceKind kind;
    TraceText name;
    std::int64_t id;
    std::int64_t amount;
  };

  Pending(const cl_icd_dispatch& driver, TraceLog& log) : driver_(driver), log_(log) {}

  /// The same for equal texts.
  TraceText text_of(std::string_view text);

  void add_queue(cl_command_queue queue, cl_device_id device);
  void add(cl_command_queue handle, const Command& command);
  /// Logs those that have ended.
  void harvest();

 private:
  struct Queue {
    TraceText name = 0;
    std::deque<Command> commands;
    /// Some thread has taken its commands out.
    bool is_in_harvest = false;
  };

  /// False if it has not ended.
  bool log_if_ended(const Command& command, TraceText queue) const;

  const cl_icd_dispatch& driver_;
  TraceLog& log_;
  std::mutex mutex_;
  std::unordered_map<std::string, TraceText> texts_;
  /// Entries are never removed. A new queue at an old one's address takes its entry over.
  std::unordered_map<cl_command_queue, Queue> queues_;
  /// Those that have commands.
  std::vector<Queue*> busy_;
};

}  // namespace keener::layer
