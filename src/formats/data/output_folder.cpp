#include "formats/data/output_folder.h"

#include <unistd.h>

#include <map>
#include <set>
#include <system_error>

#include "base/error.h"
#include "formats/data/npy.h"
#include "formats/staging.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

/// Leaves room for a number and the suffix in the 255 bytes that file systems allow.
constexpr std::size_t longest_stem = 240;

std::string file_stem(std::string_view name) {
  constexpr std::string_view kept =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
  std::string stem;
  for (const char byte : name) {
    const bool continues_utf8_character = (byte & 0xc0) == 0x80;
    if (continues_utf8_character) continue;
    stem += kept.find(byte) == std::string_view::npos ? '_' : byte;
  }
  return stem.substr(0, longest_stem);
}

void check(const std::error_code& error, const fs::path& path) {
  if (error) fail(ErrorKind::file, "cannot write '{}': {}", path.string(), error.message());
}

}  // namespace

std::vector<std::string> output_file_names(std::span<const TensorSpec> outputs) {
  std::vector<std::string> files(outputs.size());
  std::set<std::string> taken;
  const auto claim = [&](std::size_t output, const std::string& stem) {
    if (files[output].empty() && taken.insert(stem).second) files[output] = stem + ".npy";
  };

  std::vector<std::string> stems;
  for (const TensorSpec& output : outputs) stems.push_back(file_stem(output.name));
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    if (stems[output] == outputs[output].name) claim(output, stems[output]);
  }
  for (std::size_t output = 0; output < outputs.size(); ++output) claim(output, stems[output]);
  std::map<std::string, int> repeats;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    while (files[output].empty()) {
      claim(output, fmt::format("{}_{}", stems[output], ++repeats[stems[output]] + 1));
    }
  }
  return files;
}

std::vector<fs::path> write_outputs(const fs::path& folder, std::span<const TensorSpec> outputs,
                                    std::span<const Tensor> tensors) {
  const Staging staging(folder / fmt::format(".keener-{}.outputs", gettid()));
  std::error_code error;
  fs::create_directories(staging.path(), error);
  check(error, folder);
  std::vector<fs::path> paths;
  for (const std::string& file : output_file_names(outputs)) {
    const Tensor& tensor = tensors[paths.size()];
    const fs::path& path = paths.emplace_back(folder / file);
    // Renaming would find this out too, but only after replacing the earlier files.
    if (fs::is_directory(path, error)) check(make_error_code(std::errc::is_a_directory), path);
    write_npy(staging.path() / file, tensor);
  }
  for (const fs::path& path : paths) {
    fs::rename(staging.path() / path.filename(), path, error);
    check(error, path);
  }
  return paths;
}

}  // namespace keener
