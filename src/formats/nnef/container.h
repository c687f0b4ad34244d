// The files of one model, wherever they are.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace keener::nnef {

inline constexpr std::string_view graph_file = "graph.nnef";
inline constexpr std::string_view quantization_file = "graph.quant";
inline constexpr std::string_view ports_file = "keener.ports";
inline constexpr std::string_view tensor_suffix = ".dat";

/// Contents by path within the model, with '/' between folders.
using Files = std::map<std::string, std::shared_ptr<const std::string>>;

/// Copies share the bytes.
struct Member {
  /// For messages, and in a folder the real file.
  std::filesystem::path path;
  std::string_view bytes;
  std::shared_ptr<const std::string> text;
  std::shared_ptr<const MappedFile> mapping;
};

class Container {
 public:
  virtual ~Container() = default;

  /// `name` is as path_within gives it. Where no file has just that name, case is ignored.
  [[nodiscard]] virtual std::optional<Member> find(const std::string& name) = 0;
};

/// Whether this is a folder with a graph, an archive, or a graph's text.
bool is_model(const std::filesystem::path& path);

/// For what is_model takes. A graph's text has its weights in the folder around it.
std::unique_ptr<Container> open_container(const std::filesystem::path& path);
std::unique_ptr<Container> container_of(Files files, std::filesystem::path name);

/// A label or an entry's name, as a path from the model's top. Nothing if it has a "..".
std::optional<std::string> path_within(std::string_view name);

}  // namespace keener::nnef
