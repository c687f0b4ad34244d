// Samples how long each thread of a family of processes runs, and waits for a CPU.
#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <set>

#include "profile/recording.h"

namespace keener::profile {

/// A file of /proc that is read again and again, which costs far less than opening it.
class ProcFile {
 public:
  explicit ProcFile(const std::filesystem::path& path);
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;
  ~ProcFile();

  /// Its first line. Empty once its process has gone. It lasts until the next call.
  std::string_view read();

 private:
  int descriptor_;
  std::array<char, 128> text_{};
};

class ThreadSampler {
 public:
  struct Family {
    /// With all their descendants.
    std::set<pid_t> roots;
    /// They have just been made, and what they leave behind passes to this process.
    bool are_launched = false;
  };

  /// It leaves out the thread that calls it, and keeps `most_spans` at most.
  ThreadSampler(Family family, int64_t most_spans, Recording& recording);

  /// Returns how long reading the threads has taken.
  int64_t sample(int64_t now);
  /// Sets the threads' totals.
  void finish(int64_t now);

  /// Those that are alive.
  [[nodiscard]] const std::set<pid_t>& processes() const { return members_; }
  /// A process that has ended, but has not been waited for, does not count.
  [[nodiscard]] bool is_any_alive() const { return is_any_alive_; }

 private:
  struct Thread {
    explicit Thread(const std::filesystem::path& own_folder)
        : folder(own_folder), counters(folder / "schedstat") {}

    std::filesystem::path folder;
    ProcFile counters;
    ThreadTimes* times = nullptr;
    int64_t born = 0;
    /// The kernel's totals, as last read.
    int64_t running = 0;
    int64_t waiting = 0;
    int64_t migrations_before = 0;
    /// The latest span, and when the counters last changed.
    int latest_span = -1;
    int64_t changed_at = 0;
    int64_t read_at = 0;
    bool has_news = true;
  };

  void find_processes();
  void find_threads(pid_t process, int64_t now);
  /// False if it has ended.
  bool read(Thread& thread, int64_t now);
  void add_span(Thread& thread, Kind kind, Range time);
  /// Its name and its migrations, which cost more to read.
  static void read_details(Thread& thread);
  static void close(Thread& thread, int64_t now);

  Family family_;
  int64_t spans_left_;
  Recording& recording_;
  std::array<int, 2> subjects_;
  /// It ends with the latest id that the kernel has given out.
  ProcFile load_{"/proc/loadavg"};
  std::string latest_id_;
  int64_t next_search_ = 0;
  int64_t next_survey_ = 0;
  bool is_first_ = true;
  std::set<pid_t> members_;
  std::set<pid_t> known_;
  pid_t own_thread_;
  bool is_any_alive_ = true;
  std::map<pid_t, Thread> threads_;
};

}  // namespace keener::profile
