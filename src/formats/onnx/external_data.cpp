#include "formats/onnx/external_data.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "formats/onnx/foreign.h"
#include "formats/source_log.h"

namespace keener::onnx {
namespace {

namespace fs = std::filesystem;

std::size_t parse_count(const Entry& entry) {
  std::size_t count = 0;
  const char* end = entry.value.data() + entry.value.size();
  const auto [stop, error] = std::from_chars(entry.value.data(), end, count);
  if (error != std::errc() || stop != end) {
    fail(ErrorKind::invalid_model, "the external data's {} is '{}', which is not a count of bytes",
         entry.key, entry.value);
  }
  return count;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) {
    fail(ErrorKind::file, "cannot read the external data '{}': {}", path.string(), error.message());
  }
  return real;
}

}  // namespace

fs::path ExternalData::resolve(std::string_view location) const {
  if (model_.empty()) {
    fail(ErrorKind::invalid_model,
         "its data is in the file '{}', so the model must be loaded by its path", location);
  }
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    fail(ErrorKind::invalid_model, "its external data has no valid location");
  }
  const auto refuse = [&] {
    fail(ErrorKind::invalid_model, "the external data '{}' lies outside the model's folder",
         location);
  };
  const fs::path relative(location);
  if (relative.is_absolute() || std::ranges::count(relative, fs::path("..")) != 0) refuse();

  const fs::path folder = model_.has_parent_path() ? model_.parent_path() : ".";
  fs::path real = real_path(folder / relative);
  if (!is_under(real, real_path(folder)) && !is_under(real, real_path(model_).parent_path())) {
    refuse();
  }
  return real;
}

Stored ExternalData::find(std::span<const Entry> entries, std::size_t size) {
  std::string location;
  std::size_t offset = 0;
  for (const Entry& entry : entries) {
    if (entry.key == "location") location = entry.value;
    if (entry.key == "offset") offset = parse_count(entry);
    if (entry.key == "length" && parse_count(entry) != size) {
      fail(ErrorKind::invalid_model, "its external data has {} bytes, but its shape needs {}",
           entry.value, size);
    }
  }
  std::shared_ptr<const MappedFile>& file = files_[location];
  if (!file) {
    const fs::path real = resolve(location);
    SourceLog::note(model_.parent_path() / location);
    file = std::make_shared<const MappedFile>(real);
  }

  const std::string_view bytes = file->bytes();
  if (bytes.starts_with(git_lfs_signature)) {
    fail(ErrorKind::invalid_model, "the external data '{}' is {}", location,
         describe_foreign_file(bytes));
  }
  if (offset > bytes.size() || size > bytes.size() - offset) {
    fail(ErrorKind::invalid_model,
         "the external data '{}' is truncated: it has {} bytes, but {} are needed at offset {}",
         location, bytes.size(), size, offset);
  }
  return {bytes.substr(offset, size), file};
}

}  // namespace keener::onnx
