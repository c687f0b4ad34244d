// The memory into which a profiled program writes its events, and how it comes to find that.
#pragma once

#include <memory>
#include <string>

#include "base/trace_log.h"

namespace keener::profile {

/// A file in memory, which other processes of this user reach by its path for as long as it lasts.
class MemoryFile {
 public:
  MemoryFile(const char* name, std::size_t bytes);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::span<char> bytes() const { return bytes_; }
  [[nodiscard]] std::string path() const;

 private:
  int descriptor_;
  std::span<char> bytes_;
};

class Spool {
 public:
  /// It takes memory only as it fills. `sources` are TraceLog's.
  Spool(std::size_t bytes, std::uint32_t sources);

  /// Sets this process's environment, so that it and its later children write here.
  void announce();
  /// For when the child has been made: this process's own work is to leave no trace.
  static void withdraw();

  [[nodiscard]] TraceLog& log() { return log_; }

 private:
  MemoryFile file_;
  TraceLog log_;
  std::uint32_t sources_;
  std::unique_ptr<MemoryFile> layer_;
};

/// What it takes here to time something and to log it.
double seconds_per_event();

}  // namespace keener::profile
