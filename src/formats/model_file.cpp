#include "formats/model_file.h"

#include "base/error.h"
#include "formats/model_names.h"
#include "formats/nnef/reader.h"
#include "formats/onnx/data_mover.h"
#include "formats/onnx/draft_file.h"
#include "formats/onnx/reader.h"
#include "formats/onnx/rewrite.h"
#include "formats/source_log.h"

namespace keener {

std::string gaps_text(const std::vector<Gap>& gaps) {
  std::string list;
  for (const Gap& gap : gaps) {
    list += "\n  " + gap.op + (gap.reason.empty() ? "" : " (" + gap.reason + ")");
    if (!gap.nodes.empty()) list += fmt::format(", in node '{}'", gap.nodes.front());
    if (gap.nodes.size() > 1) list += fmt::format(" and {} more", gap.nodes.size() - 1);
  }
  return list;
}

ModelFile read_model(const std::filesystem::path& path, std::span<const CustomOperator> operators,
                     Weights weights) {
  SourceLog::note(path);
  if (nnef::is_model(path))
    return nnef::read(*nnef::open_container(path), operators, weights).model;
  if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
    fail(ErrorKind::file, "cannot read '{}': it is a directory, and has no {}", path.string(),
         nnef::graph_file);
  }
  const auto file = std::make_shared<const MappedFile>(path);
  return with_context([&] { return fmt::format("cannot load '{}'", path.string()); },
                      [&] { return onnx::read({file->bytes(), file}, path, operators); });
}

ModelFile read_model_bytes(std::string_view bytes, std::span<const CustomOperator> operators) {
  return with_context([] { return "cannot load the model"; },
                      [&] { return onnx::read({.bytes = bytes}, {}, operators); });
}

bool looks_like_a_model(std::string_view bytes) { return onnx::starts_like_a_model(bytes); }

Metadata read_metadata(const std::filesystem::path& path) {
  if (nnef::is_model(path)) return {};
  const MappedFile file(path);
  return with_context([&] { return fmt::format("cannot load '{}'", path.string()); },
                      [&] { return onnx::read_metadata(file.bytes()); });
}

void copy_model_with(const std::filesystem::path& model, const std::filesystem::path& output,
                     const MetadataEntry& property) {
  require_onnx_name(output);
  if (nnef::is_model(model)) {
    ModelFile translated = read_model(model);
    translated.metadata.properties[std::string(property.key)] = property.value;
    onnx::write_draft(onnx::draft_of(translated), output);
    return;
  }
  const MappedFile file(model);
  onnx::DataMover mover(model, output);
  const auto relocate = [&](std::string_view location) { return mover.relocate(location); };
  const onnx::Rope copy = with_context(
      [&] { return fmt::format("cannot copy '{}' to '{}'", model.string(), output.string()); },
      [&] { return onnx::rewrite(file.bytes(), {property.key, property.value}, relocate); });
  write_file(output, copy.parts());
  mover.keep_copies();
}

}  // namespace keener
