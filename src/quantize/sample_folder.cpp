#include "quantize/sample_folder.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "formats/data/feeds.h"
#include "formats/data/output_folder.h"

namespace keener::quantizer {
namespace {

namespace fs = std::filesystem;

enum class FileKind { array, image, other };

FileKind kind_of(const fs::path& file) {
  const std::string suffix = lower_case(file.extension().string());
  if (suffix == ".jpg" || suffix == ".jpeg" || suffix == ".png") return FileKind::image;
  // Reading a .npz says what to do about it, which skipping it would not.
  if (suffix == ".npy" || suffix == ".npz" || suffix == ".pb" || suffix == ".dat")
    return FileKind::array;
  return FileKind::other;
}

/// ONNX's test data keeps the expected results beside the inputs.
bool is_expected_output(const fs::path& file) {
  return file.extension() == ".pb" && file.filename().string().starts_with("output_");
}

/// Follows links, but not into a folder that it has been in.
void list_files(const fs::path& folder, std::set<fs::path>& visited, std::vector<fs::path>& files) {
  if (!visited.insert(fs::canonical(folder)).second) return;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (path.filename().string().starts_with('.')) continue;
    if (fs::is_directory(path)) {
      list_files(path, visited, files);
    } else {
      files.push_back(path);
    }
  }
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::set<fs::path> visited;
  std::vector<fs::path> files;
  try {
    list_files(folder, visited, files);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::file, "cannot read the folder '{}': {}",
         (error.path1().empty() ? folder : error.path1()).string(), error.code().message());
  }
  return files;
}

/// The last place at which `word` is in `text` with no letter or digit beside it.
std::size_t find_word(const std::string& text, const std::string& word) {
  const auto is_edge = [&](std::size_t place) {
    return place >= text.size() || std::isalnum(static_cast<unsigned char>(text[place])) == 0;
  };
  std::size_t place = text.rfind(word);
  while (place != std::string::npos && !(is_edge(place - 1) && is_edge(place + word.size()))) {
    place = place == 0 ? std::string::npos : text.rfind(word, place - 1);
  }
  return place;
}

/// What a file is for.
struct Role {
  std::string sample;
  std::size_t input = 0;
};

/// The longest name wins, so that "decoder_input_ids" is not taken for "input_ids".
std::optional<Role> role_by_names(const std::string& path, std::span<const std::string> names) {
  std::optional<Role> role;
  for (std::size_t input = 0; input < names.size(); ++input) {
    const std::size_t place = find_word(path, names[input]);
    if (place == std::string::npos) continue;
    if (role && names[role->input].size() >= names[input].size()) continue;
    role = {std::string(path).replace(place, names[input].size(), "*"), input};
  }
  return role;
}

class Roles {
 public:
  Roles(fs::path folder, const std::vector<TensorSpec>& inputs) : folder_(std::move(folder)) {
    for (const std::string& file : output_file_names(inputs)) {
      by_position_.push_back(fmt::format("input_{}", by_name_.size()));
      by_name_.push_back(fs::path(file).stem());
    }
  }

  [[nodiscard]] Role of(const fs::path& file) const {
    fs::path path = file.lexically_relative(folder_);
    if (by_name_.size() == 1) return {path, 0};
    path.replace_extension();
    if (file.extension() == ".pb" && std::ranges::count(by_position_, file.stem().string()) != 0) {
      return *role_by_names(path, by_position_);
    }
    if (const std::optional<Role> role = role_by_names(path, by_name_)) return *role;
    std::string layout;
    for (const std::string& name : by_name_) layout += "\n  " + (folder_ / name / "0.npy").string();
    fail(ErrorKind::invalid_input,
         "'{}': the model has several inputs, and this path names none; give each a folder:{}",
         file.string(), layout);
  }

 private:
  fs::path folder_;
  std::vector<std::string> by_name_;
  /// As in ONNX's test data.
  std::vector<std::string> by_position_;
};

/// One sample's files, by the place of their inputs.
using FileSet = std::map<std::size_t, fs::path>;

Sample sample_of(const FileSet& files, Preprocess preprocess, const std::vector<TensorSpec>& inputs,
                 const std::map<std::string, Shape>& shapes) {
  std::string name;
  std::vector<std::string> arguments;
  bool has_image = false;
  for (const auto& [input, file] : files) {
    name += fmt::format("{}'{}'", name.empty() ? "" : ", ", file.string());
    arguments.push_back(inputs[input].name + "=" + file.string());
    has_image = has_image || kind_of(file) == FileKind::image;
  }
  if (!has_image) preprocess = Preprocess::none;
  return {name, [=] { return read_feeds(arguments, inputs, shapes, preprocess); }};
}

}  // namespace

FolderContents list_samples(const SampleFolder& folder, const std::vector<TensorSpec>& inputs,
                            const std::map<std::string, Shape>& shapes) {
  const Roles roles(folder.path, inputs);
  FolderContents contents;
  std::map<std::string, FileSet> sets;
  bool has_image = false;
  for (const fs::path& file : files_under(folder.path)) {
    if (is_expected_output(file)) continue;
    if (kind_of(file) == FileKind::other) {
      contents.skipped.push_back(file);
      continue;
    }
    has_image = has_image || kind_of(file) == FileKind::image;
    const Role role = roles.of(file);
    if (const auto [other, is_new] = sets[role.sample].emplace(role.input, file); !is_new) {
      fail(ErrorKind::invalid_input, "'{}' and '{}' both give input '{}' of one sample",
           other->second.string(), file.string(), inputs[role.input].name);
    }
  }
  if (sets.empty()) {
    fail(ErrorKind::invalid_input,
         "the folder '{}' {}; put sample inputs into it, as .npy, .pb, .dat, JPEG or PNG files",
         folder.path.string(), contents.skipped.empty() ? "is empty" : "has no samples");
  }
  if (folder.preprocess != Preprocess::none && !has_image) {
    fail(ErrorKind::invalid_input, "preprocessing is for JPEG and PNG files, and '{}' has none",
         folder.path.string());
  }
  for (const auto& [key, files] : sets) {
    contents.samples.push_back(sample_of(files, folder.preprocess, inputs, shapes));
  }
  return contents;
}

}  // namespace keener::quantizer
