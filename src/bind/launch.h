// Running a user's command so that it behaves as if nothing stood between it and its caller.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "bind/pipe.h"
#include "bind/tool.h"

namespace keener::bind {

/// The command keeps its standard streams, process group, signal mask and ignored signals. Signals
/// that are sent to this process are passed on, and what the command leaves running becomes this
/// process's children. A process may have one Launch, and no other thread when it makes it.
class Launch {
 public:
  /// Makes the process, which waits for start(). It can be bound meanwhile.
  explicit Launch(const std::vector<std::string>& command);

  /// Throws if the program cannot be run.
  void start();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool has_ended() const;
  /// Returns whether it has ended.
  bool wait_for_end(Seconds longest);
  /// Ends early once this process has no children, or on a signal to stop.
  void wait_for_orphans(Seconds longest);
  /// Whether SIGINT, SIGTERM, SIGHUP or SIGQUIT has come.
  [[nodiscard]] static bool is_asked_to_stop();
  /// As waitpid gave it.
  [[nodiscard]] int wait_status() const { return wait_status_.value_or(0); }

 private:
  /// Returns whether any child is left.
  bool reap();

  std::string program_;
  Pipe gate_;
  Pipe exec_error_;
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
};

/// Runs a line as a shell would.
std::vector<std::string> shell_command(const std::string& line);

/// Returns the exit status in `wait_status`, or dies of the signal in it.
int end_like(int wait_status);

}  // namespace keener::bind
