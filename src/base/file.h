// Reading and writing whole files. Errors name the file and the system's reason.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace keener {

/// A regular file, mapped for reading. Keep one only while loading: if somebody truncates the file,
/// touching the mapping kills the process.
class MappedFile {
 public:
  /// While one lasts, this thread's MappedFiles are copies, which nobody can truncate. That takes
  /// time and memory. A file that changes while it is copied is an error.
  class Snapshots {
   public:
    Snapshots();
    Snapshots(const Snapshots&) = delete;
    Snapshots& operator=(const Snapshots&) = delete;
    ~Snapshots();
  };

  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {data_, size_}; }

  /// Copies `part` of bytes() and lets go of its pages, so that they do not count twice towards
  /// the process's memory.
  void copy_out(std::string_view part, void* target) const;

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

/// $XDG_CACHE_HOME/keener or ~/.cache/keener. Empty if neither variable is set.
std::filesystem::path cache_folder();

/// Changes whenever the file is written or replaced. Empty if there is no such file.
std::string stamp_of(const std::filesystem::path& path);

/// Absolute, whether it exists or not. Empty if it cannot be followed, and then reading or writing
/// it says why.
std::filesystem::path without_links(const std::filesystem::path& path);

/// By their spelling, so neither should have links or "..".
bool is_under(const std::filesystem::path& path, const std::filesystem::path& folder);

/// All of a file or pipe.
std::string read_file(const std::filesystem::path& path);

/// Writes `parts` one after the other. The file appears whole or not at all.
void write_file(const std::filesystem::path& path, std::span<const std::string_view> parts);

struct FileToWrite {
  std::filesystem::path path;
  std::span<const std::string_view> parts;
};

/// For files that belong together: none replaces an older one until all are written whole.
void write_files(std::span<const FileToWrite> files);

/// With the folders above it. An empty path is the working folder. Returns whether it is new.
bool make_folder(const std::filesystem::path& folder);

/// Lifts the soft limit on this process's open files, which is usually 1024, to the hard one.
void allow_many_open_files();

/// Throws now what write_file would throw after long work.
void check_writable(const std::filesystem::path& path);

}  // namespace keener
