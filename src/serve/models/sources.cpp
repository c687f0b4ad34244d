#include "serve/models/sources.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/words.h"
#include "formats/model_names.h"
#include "formats/nnef/container.h"

namespace keener::serve {
namespace {

namespace fs = std::filesystem;

/// In order, and without hidden ones, such as a notebook's checkpoints or Kubernetes' "..data".
std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& problem) {
  std::vector<fs::path> entries;
  for (fs::directory_iterator next(folder, problem), end; next != end; next.increment(problem)) {
    if (!next->path().filename().string().starts_with('.')) entries.push_back(next->path());
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code problem;
  std::vector<fs::path> entries = entries_of(folder, problem);
  if (problem) fail(ErrorKind::file, "cannot read '{}': {}", folder.string(), problem.message());
  return entries;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_model_folder(const fs::path& folder) {
  const auto has_model = [](const auto& version) {
    return is_there(model_of_version(version.second));
  };
  return is_there(folder / config_file) || std::ranges::any_of(find_versions(folder), has_model);
}

void add_fingerprints(const fs::path& path, int levels, std::string& text) {
  if (!is_folder(path)) {
    text += path.string() + '\0' + stamp_of(path) + '\0';
    return;
  }
  std::error_code ignored;
  for (const fs::path& entry : levels > 0 ? entries_of(path, ignored) : std::vector<fs::path>()) {
    add_fingerprints(entry, levels - 1, text);
  }
}

}  // namespace

std::map<std::string, fs::path> find_sources(const fs::path& path) {
  if (nnef::is_model(path)) return {{model_name(path), path}};
  if (!is_folder(path)) {
    if (path.extension() == ".onnx" || is_there(path)) return {{path.stem(), path}};
  } else if (is_model_folder(path)) {
    return {{(fs::absolute(path) / "").lexically_normal().parent_path().filename(), path}};
  }
  std::map<std::string, fs::path> sources;
  for (const fs::path& entry : entries_of(path)) {
    if (entry.extension() == ".onnx" && !is_folder(entry)) {
      sources.try_emplace(entry.stem(), entry);
    } else if (is_folder(entry) ? nnef::is_model(entry) : has_nnef_name(entry)) {
      sources.try_emplace(model_name(entry), entry);
    } else if (is_folder(entry) && entry.filename() != "lost+found") {
      sources[entry.filename()] = entry;
    }
  }
  return sources;
}

std::map<std::int64_t, fs::path> find_versions(const fs::path& folder) {
  std::map<std::int64_t, fs::path> versions;
  for (const fs::path& entry : entries_of(folder)) {
    const std::string name = entry.filename();
    const std::int64_t number = whole_number(name).value_or(-1);
    if (number >= 0 && std::to_string(number) == name && is_folder(entry)) versions[number] = entry;
  }
  return versions;
}

fs::path model_of_version(const fs::path& folder) {
  if (is_there(folder / "model.onnx")) return folder / "model.onnx";
  for (const char* name : {"model.nnef", "model.nnef.tgz", "model.nnef.tar.gz", "model.nnef.tar"}) {
    if (is_there(folder / name)) return folder / name;
  }
  return nnef::is_model(folder) ? folder : folder / "model.onnx";
}

std::string fingerprint_of(const fs::path& source) {
  // Down to VERSION/model.onnx/weights, and no further, so that a loop of links ends.
  constexpr int levels = 3;
  std::string text;
  add_fingerprints(source, levels, text);
  return text;
}

}  // namespace keener::serve
