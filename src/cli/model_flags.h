// The flags that commands which open a model share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command_line.h"
#include "formats/data/image_input.h"
#include "keener/session.h"

namespace keener::cli {

/// What --device takes.
inline constexpr const char* device_forms = "cpu|opencl[:N]|vta[:URL]";

struct NamedShape {
  std::string name;
  Shape shape;
};

/// Takes --shape's "NAME=AxB", or throws UsageError.
NamedShape parse_shape(const std::string& argument);

/// Such as "4096", "512M" or "2GiB", or throws UsageError. Each unit is 1024 of the one before.
std::size_t parse_bytes(std::string_view text);

/// Declares --bank, which ModelFlags has already.
void declare_bank(Flags& flags, std::filesystem::path& folder);

/// Declares --precision, which ModelFlags has already.
void declare_precision(Flags& flags, std::string& precision);

/// Declares --preprocess, which InputFlags has already.
void declare_preprocess(Flags& flags, Preprocess& preprocess);

struct ModelFlags {
  std::string path;
  Options options;

  void declare(Flags& flags,
               const std::string& what_path_is = "An ONNX file, or an NNEF folder or archive");
  /// Without MODEL.
  void declare_options(Flags& flags);
  /// Says on standard error if the VTA was asked for, and takes none of the model.
  void mention_idle_card() const;
};

/// Says on standard error if this machine will not compute in the precision that was asked for.
void mention_precision(const Options& options);

struct InputFlags {
  std::vector<std::string> files;
  Preprocess preprocess = Preprocess::none;

  void declare(Flags& flags);
  [[nodiscard]] Feeds read(const Session& session, const Options& options) const;
};

}  // namespace keener::cli
