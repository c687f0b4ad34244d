#include "formats/nnef/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/error.h"
#include "base/words.h"
#include "formats/nnef/language/limits.h"

namespace keener::nnef {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::size_t piece_bytes = std::size_t{1} << 18;

[[noreturn]] void fail_on_unpacked_size() {
  fail(ErrorKind::unsupported, "it unpacks to more than the limit of {} GiB",
       limits::unpacked_bytes >> 30);
}

/// A file's bytes, gunzipped if need be. libarchive's own filter does not check gzip's checksum.
class Gunzipped {
 public:
  explicit Gunzipped(const std::filesystem::path& path)
      : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) fail(ErrorKind::file, "{}", std::generic_category().message(errno));
    gzbuffer(file_.get(), piece_bytes);
  }

  /// libarchive's callback.
  static la_ssize_t next_piece(archive* /*reader*/, void* self, const void** piece) {
    auto& source = *static_cast<Gunzipped*>(self);
    *piece = source.piece_.data();
    return source.read();
  }

  /// The checksum comes after all that the archive's reader wants.
  void read_to_end() {
    while (read() > 0) continue;
    check();
  }

  void check() {
    if (total_ > limits::unpacked_bytes) fail_on_unpacked_size();
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR) fail(ErrorKind::invalid_model, "it is truncated");
    if (code != Z_OK) fail(ErrorKind::invalid_model, "its compressed data is damaged");
  }

 private:
  int read() {
    const int count = gzread(file_.get(), piece_.data(), piece_.size());
    total_ += std::max(count, 0);
    return total_ > limits::unpacked_bytes ? -1 : count;
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::vector<char> piece_ = std::vector<char>(piece_bytes);
  int64_t total_ = 0;
};

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_of_a_model(std::string_view path) {
  const std::string name = lower_case(last_part(path));
  return name == graph_file || name == quantization_file || name == ports_file ||
         name.ends_with(tensor_suffix);
}

std::string entry_path(const char* name) {
  const std::optional<std::string> path = path_within(name != nullptr ? name : "");
  if (!path) fail(ErrorKind::invalid_model, "its entry '{}' leads out of the model", name);
  return *path;
}

class Unpacker {
 public:
  explicit Unpacker(const std::filesystem::path& path) : source_(path) {
    archive_read_support_format_tar(reader_.get());
    if (archive_read_open(reader_.get(), &source_, nullptr, Gunzipped::next_piece, nullptr) < 0) {
      source_.check();
      fail(ErrorKind::invalid_model, "it is not a tar archive; if it is gzipped ONNX, unpack it");
    }
  }

  Files all() {
    int64_t entries = 0;
    int64_t bytes = 0;
    while (archive_entry* entry = next_entry()) {
      if (++entries > limits::archive_entries) {
        fail(ErrorKind::unsupported, "it has more than the limit of {} entries",
             limits::archive_entries);
      }
      const int64_t size = std::max<int64_t>(archive_entry_size(entry), 0);
      if (size > limits::unpacked_bytes - bytes) fail_on_unpacked_size();
      bytes += size;
      const std::string path = entry_path(archive_entry_pathname(entry));
      if (is_of_a_model(path) && archive_entry_filetype(entry) != AE_IFDIR) {
        files_[path] = contents_of(entry, path);
      }
    }
    source_.read_to_end();
    return std::move(files_);
  }

 private:
  [[noreturn]] void fail_on_damage() {
    source_.check();
    const char* reason = archive_error_string(reader_.get());
    fail(ErrorKind::invalid_model, "it is damaged or truncated: {}",
         reason != nullptr ? reason : "an entry ends early");
  }

  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) fail_on_damage();
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  std::shared_ptr<const std::string> contents_of(archive_entry* entry, const std::string& path) {
    if (const char* twin = archive_entry_hardlink(entry)) {
      if (const auto found = files_.find(entry_path(twin)); found != files_.end()) {
        return found->second;
      }
    }
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) {
      fail(ErrorKind::invalid_model, "its entry '{}' is a link or a device; pack with 'tar -h'",
           path);
    }
    // It grows as the bytes arrive, since a short file may claim any size.
    auto contents = std::make_shared<std::string>();
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    for (std::size_t done = 0; done < size; done = contents->size()) {
      const std::size_t count = std::min(size - done, std::max(3 * done, 64 * piece_bytes));
      contents->resize(done + count);
      if (std::cmp_not_equal(archive_read_data(reader_.get(), &(*contents)[done], count), count)) {
        fail_on_damage();
      }
    }
    return contents;
  }

  Gunzipped source_;
  Archive reader_{archive_read_new(), archive_read_free};
  Files files_;
};

/// With its final '/', unless it is the top.
std::string folder_of_graph(const Files& files) {
  std::multimap<int64_t, std::string> by_depth;
  for (const auto& [path, contents] : files) {
    if (last_part(path) != graph_file) continue;
    by_depth.emplace(std::ranges::count(path, '/'), path);
  }
  if (by_depth.empty()) fail(ErrorKind::invalid_model, "it holds no {}", graph_file);
  const auto& [depth, path] = *by_depth.begin();
  if (by_depth.count(depth) > 1) {
    fail(ErrorKind::invalid_model, "it holds more than one model: '{}' and '{}'", path,
         std::next(by_depth.begin())->second);
  }
  return path.substr(0, path.size() - graph_file.size());
}

la_ssize_t append_piece(archive* /*writer*/, void* target, const void* piece, std::size_t size) {
  try {
    static_cast<std::string*>(target)->append(static_cast<const char*>(piece), size);
  } catch (const std::bad_alloc&) {
    return -1;
  }
  return static_cast<la_ssize_t>(size);
}

}  // namespace

bool is_archive(std::string_view start) {
  constexpr std::size_t tar_magic_at = 257;
  return start.starts_with("\x1f\x8b") ||
         start.substr(std::min(start.size(), tar_magic_at)).starts_with("ustar");
}

Files unpack(const std::filesystem::path& path) {
  return with_context([&] { return fmt::format("cannot load '{}'", path.string()); },
                      [&] {
                        const Files all = Unpacker(path).all();
                        const std::string top = folder_of_graph(all);
                        Files own;
                        for (const auto& [name, contents] : all) {
                          if (name.starts_with(top)) own[name.substr(top.size())] = contents;
                        }
                        return own;
                      });
}

std::string pack(const Files& files, Compression compression) {
  std::string bytes;
  const Archive writer(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) fail(ErrorKind::out_of_memory, "there is not enough memory for the archive");
  };
  check(archive_write_set_format_pax_restricted(writer.get()));
  if (compression == Compression::gzip) {
    check(archive_write_add_filter_gzip(writer.get()));
    // Weights hardly shrink, however hard one tries. Without a date, equal models give equal files.
    check(archive_write_set_options(writer.get(), "gzip:compression-level=1,gzip:!timestamp"));
    check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  }
  check(archive_write_open(writer.get(), &bytes, nullptr, append_piece, nullptr));
  for (const auto& [name, contents] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    archive_entry_set_size(entry.get(), std::ssize(*contents));
    check(archive_write_header(writer.get(), entry.get()));
    check(archive_write_data(writer.get(), contents->data(), contents->size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

}  // namespace keener::nnef
