#include "formats/onnx/data_mover.h"

#include "base/error.h"

namespace keener::onnx {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& file) {
  return without_links(file.has_parent_path() ? file.parent_path() : ".");
}

/// A link will not do: runtimes refuse those that lead out of the model's folder, or all.
bool is_plain_copy(const fs::path& candidate, const fs::path& source) {
  std::error_code ignored;
  if (!fs::is_regular_file(candidate, ignored) || without_links(candidate) != candidate)
    return false;
  return candidate == source || MappedFile(candidate).bytes() == MappedFile(source).bytes();
}

}  // namespace

DataMover::DataMover(const fs::path& model, const fs::path& output)
    : data_(model),
      output_(without_links(output)),
      folder_(folder_of(output)),
      is_in_place_(output_ == without_links(model) && folder_ == folder_of(model)) {}

DataMover::~DataMover() {
  std::error_code ignored;
  for (const fs::path& copy : copies_) fs::remove(copy, ignored);
}

std::string DataMover::relocate(std::string_view location) {
  if (is_in_place_) return std::string(location);
  const auto [entry, is_new] = locations_.try_emplace(std::string(location));
  if (is_new) entry->second = place(entry->first);
  return entry->second;
}

std::string DataMover::place(const std::string& location) {
  const fs::path source = data_.resolve(location);
  if (source == output_) {
    fail(ErrorKind::invalid_input, "that file holds the model's weights; name another");
  }
  if (folder_.empty()) fail(ErrorKind::file, "its folder cannot be reached");
  const auto serves = [&](const fs::path& path) {
    return path != output_ && is_plain_copy(path, source);
  };
  if (serves((folder_ / location).lexically_normal())) return location;

  const fs::path first = fs::path(location).filename();
  for (int number = 0;; ++number) {
    std::string name = number == 0 ? first.string()
                                   : fmt::format("{}.{}{}", first.stem().string(), number,
                                                 first.extension().string());
    const fs::path path = folder_ / name;
    if (serves(path)) return name;
    std::error_code ignored;
    if (path == output_ || fs::exists(fs::symlink_status(path, ignored))) continue;
    write_file(path, {{MappedFile(source).bytes()}});
    copies_.push_back(path);
    return name;
  }
}

}  // namespace keener::onnx
