#include "base/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <memory>
#include <optional>
#include <system_error>

#include "base/environment.h"
#include "base/error.h"
#include "base/memory.h"

namespace keener {
namespace {

[[noreturn]] void fail_on_file(std::string_view action, const std::filesystem::path& path,
                               int code = errno) {
  fail(ErrorKind::file, "cannot {} '{}': {}", action, path.string(),
       std::generic_category().message(code));
}

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using Stream = std::unique_ptr<std::FILE, Closer>;

Stream open_to_read(const std::filesystem::path& path) {
  Stream stream(std::fopen(path.c_str(), "rbe"));
  if (!stream) fail_on_file("read", path);
  return stream;
}

thread_local int snapshot_scopes = 0;

std::string stamp_from(const struct stat& status) {
  return fmt::format("{}:{}:{}:{}.{}", status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

/// A copy in memory that is a file too, so that its pages come back after MappedFile::copy_out.
Stream snapshot_of(const Stream& source, const struct stat& before,
                   const std::filesystem::path& path) {
  Stream copy(fdopen(memfd_create("keener-snapshot", MFD_CLOEXEC), "r+"));
  if (!copy) fail_on_file("copy", path);
  off_t done = 0;
  while (done < before.st_size) {
    const ssize_t count =
        sendfile(fileno(copy.get()), fileno(source.get()), &done, before.st_size - done);
    if (count < 0) fail_on_file("copy", path);
    if (count == 0) break;
  }
  struct stat after{};
  if (fstat(fileno(source.get()), &after) != 0) fail_on_file("read", path);
  if (done < before.st_size || stamp_from(after) != stamp_from(before)) {
    fail(ErrorKind::file, "cannot read '{}': it is being written", path.string());
  }
  return copy;
}

struct Destination {
  std::filesystem::path file;
  /// Those of the file that is there already.
  std::optional<mode_t> permissions;
};

/// Renaming would replace a link and not its target, or a device with a plain file.
Destination destination_of(const std::filesystem::path& path) {
  std::error_code problem;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, problem);
  if (problem) fail_on_file("write", path, problem.value());
  struct stat old{};
  if (stat(target.c_str(), &old) != 0) return {target, std::nullopt};
  if (S_ISDIR(old.st_mode)) fail_on_file("write", path, EISDIR);
  if (!S_ISREG(old.st_mode)) {
    fail(ErrorKind::file, "cannot write '{}': it is not a regular file", path.string());
  }
  return {target, old.st_mode & ACCESSPERMS};
}

/// Waits beside its destination. Unless it is put in place, it goes with the object.
class PartialFile {
 public:
  /// `index` tells apart those that one thread has at once.
  PartialFile(const std::filesystem::path& path, std::size_t index)
      : path_(path),
        destination_(destination_of(path)),
        partial_(destination_.file.parent_path() /
                 fmt::format(".keener-{}-{}.partial", gettid(), index)) {}
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    if (is_waiting_) std::remove(partial_.c_str());
  }

  void write(std::span<const std::string_view> parts) {
    Stream stream(std::fopen(partial_.c_str(), "wbe"));
    if (!stream) fail_on_file("write", path_);
    is_waiting_ = true;

    const std::optional<mode_t> permissions = destination_.permissions;
    bool written = !permissions || fchmod(fileno(stream.get()), *permissions) == 0;
    for (const std::string_view part : parts) {
      if (part.empty()) continue;
      written = written && std::fwrite(part.data(), part.size(), 1, stream.get()) == 1;
    }
    if (std::fclose(stream.release()) != 0 || !written) fail_on_file("write", path_);
  }

  void put_in_place() {
    if (std::rename(partial_.c_str(), destination_.file.c_str()) != 0) fail_on_file("write", path_);
    is_waiting_ = false;
  }

 private:
  std::filesystem::path path_;
  Destination destination_;
  std::filesystem::path partial_;
  bool is_waiting_ = false;
};

}  // namespace

MappedFile::Snapshots::Snapshots() { ++snapshot_scopes; }

MappedFile::Snapshots::~Snapshots() { --snapshot_scopes; }

MappedFile::MappedFile(const std::filesystem::path& path) {
  // Opening a pipe would wait for a writer, so look first.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_on_file("read", path);
  if (S_ISDIR(status.st_mode)) fail_on_file("read", path, EISDIR);
  if (!S_ISREG(status.st_mode)) {
    fail(ErrorKind::file, "cannot read '{}': it is not a regular file", path.string());
  }
  Stream stream = open_to_read(path);
  if (fstat(fileno(stream.get()), &status) != 0) fail_on_file("read", path);
  if (status.st_size == 0) return;
  if (snapshot_scopes > 0) stream = snapshot_of(stream, status, path);

  void* mapping = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fileno(stream.get()), 0);
  if (mapping == MAP_FAILED) fail_on_file("map", path);
  data_ = static_cast<char*>(mapping);
  size_ = status.st_size;
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

void MappedFile::copy_out(std::string_view part, void* target) const {
  constexpr std::size_t piece_size = std::size_t{4} << 20;
  for (std::size_t done = 0; done < part.size(); done += piece_size) {
    const std::string_view piece = part.substr(done, piece_size);
    prefault(static_cast<char*>(target) + done, piece.size());
    std::memcpy(static_cast<char*>(target) + done, piece.data(), piece.size());
    discard_pages(data_ + (piece.data() - data_), piece.size());
  }
}

std::filesystem::path cache_folder() {
  // The XDG specification says to ignore a relative path.
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/') {
    return std::filesystem::path(cache) / "keener";
  }
  const char* home = environment_variable("HOME");
  if (home == nullptr) return {};
  return std::filesystem::path(home) / ".cache" / "keener";
}

std::string stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? stamp_from(status) : "";
}

std::filesystem::path without_links(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

bool is_under(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::string read_file(const std::filesystem::path& path) {
  const Stream stream = open_to_read(path);
  std::string contents;
  std::array<char, 1 << 16> piece;
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), stream.get())) {
    contents.append(piece.data(), count);
  }
  if (std::ferror(stream.get()) != 0) fail_on_file("read", path);
  return contents;
}

void write_file(const std::filesystem::path& path, std::span<const std::string_view> parts) {
  write_files(std::array{FileToWrite{path, parts}});
}

void write_files(std::span<const FileToWrite> files) {
  std::list<PartialFile> partials;
  for (const auto& [path, parts] : files) partials.emplace_back(path, partials.size()).write(parts);
  for (PartialFile& partial : partials) partial.put_in_place();
}

bool make_folder(const std::filesystem::path& folder) {
  std::error_code problem;
  const bool is_new = !folder.empty() && std::filesystem::create_directories(folder, problem);
  if (problem) fail_on_file("make the folder", folder, problem.value());
  return is_new;
}

void allow_many_open_files() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

// By making a file beside it, as writing will: permissions alone do not tell.
void check_writable(const std::filesystem::path& path) {
  std::string trial = destination_of(path).file.parent_path() / ".keener-XXXXXX";
  const int descriptor = mkstemp(trial.data());
  if (descriptor < 0) fail_on_file("write", path);
  unlink(trial.c_str());
  close(descriptor);
}

}  // namespace keener
