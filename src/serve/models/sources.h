// Finding models on disk.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace keener::serve {

inline constexpr const char* config_file = "config.pbtxt";

/// Each model's file or folder, by its name. `path` is a model's file, a model's folder, or a
/// repository of either. Throws if it cannot be read.
std::map<std::string, std::filesystem::path> find_sources(const std::filesystem::path& path);

/// A model folder's version folders, by their numbers.
std::map<std::int64_t, std::filesystem::path> find_versions(const std::filesystem::path& folder);

/// The ONNX or NNEF model in a version's folder; model.onnx, if there is none.
std::filesystem::path model_of_version(const std::filesystem::path& folder);

/// Changes whenever a file of the source does.
std::string fingerprint_of(const std::filesystem::path& source);

}  // namespace keener::serve
