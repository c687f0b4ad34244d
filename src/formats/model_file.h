// Reading a model into a Graph, whatever its format.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace keener {

/// Something valid in a model that Keener does not do.
struct Gap {
  /// Such as "StringSplit" or "com.example.Custom".
  std::string op;
  /// Why, if the operator exists but not in this form.
  std::string reason;
  /// The names of the nodes that need it.
  std::vector<std::string> nodes;
};

/// A line break and an indented line for each.
std::string gaps_text(const std::vector<Gap>& gaps);

struct ModelFile {
  /// Its nodes' outputs have no ValueInfo yet. Its constants may refer to the file, or to the
  /// caller's bytes, until Constant::detach_from_file. With gaps, only its ports have meaning.
  Graph graph;
  Metadata metadata;
  /// Every gap at once, so that users need not find them one by one.
  std::vector<Gap> gaps;
  /// Its format gives numbers no width, so an integer input takes any.
  bool has_abstract_types = false;
  /// It came without any, and zeros stand in for them.
  bool lacks_weights = false;
};

/// Whether an NNEF model may come with no tensor file at all, as when it is only to be checked.
enum class Weights { required, optional };

/// An ONNX file, or an NNEF folder, archive or graph. Errors name the file.
ModelFile read_model(const std::filesystem::path& path,
                     std::span<const CustomOperator> operators = {},
                     Weights weights = Weights::required);

/// Reads ONNX from memory. With no folder to look in, external data is an error.
ModelFile read_model_bytes(std::string_view bytes, std::span<const CustomOperator> operators = {});

/// Judges by the first bytes alone.
bool looks_like_a_model(std::string_view bytes);

/// Needs neither the model's operators to be supported, nor its external data.
Metadata read_metadata(const std::filesystem::path& path);

struct MetadataEntry {
  std::string_view key;
  std::string_view value;
};

/// Copies a model as ONNX, with `property` in place of any with its key. `output` may be `model`,
/// and appears whole or not at all. External data that it could not reach is copied beside it.
void copy_model_with(const std::filesystem::path& model, const std::filesystem::path& output,
                     const MetadataEntry& property);

}  // namespace keener
