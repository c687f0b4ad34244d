#include "formats/data/feeds.h"

#include <filesystem>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/in_file.h"
#include "base/quoted_names.h"
#include "formats/data/image.h"
#include "formats/data/npy.h"
#include "formats/nnef/tensor_file.h"
#include "formats/onnx/tensor_file.h"
#include "ops/elements.h"

namespace keener {
namespace {

namespace fs = std::filesystem;

/// The input that `argument` names, if any. Both names and paths may hold '='.
const TensorSpec* named_input(const std::string& argument, std::span<const TensorSpec> inputs) {
  const TensorSpec* longest = nullptr;
  for (const TensorSpec& input : inputs) {
    if (!argument.starts_with(input.name + "=")) continue;
    if (longest == nullptr || input.name.size() > longest->name.size()) longest = &input;
  }
  const std::size_t equals = argument.find('=');
  std::error_code ignored;
  if (longest == nullptr && equals != std::string::npos && !fs::exists(argument, ignored)) {
    fail(ErrorKind::invalid_input, "the model has no input '{}'; its inputs are {}",
         argument.substr(0, equals), quoted_names(inputs));
  }
  return longest;
}

std::map<std::string, fs::path> assign_files(std::span<const std::string> arguments,
                                             std::span<const TensorSpec> inputs) {
  std::map<std::string, fs::path> files;
  std::vector<std::string> unnamed;
  for (const std::string& argument : arguments) {
    const TensorSpec* input = named_input(argument, inputs);
    if (input == nullptr) {
      unnamed.push_back(argument);
    } else if (!files.emplace(input->name, argument.substr(input->name.size() + 1)).second) {
      fail(ErrorKind::invalid_input, "input '{}' is given twice", input->name);
    }
  }
  auto next = inputs.begin();
  for (const std::string& file : unnamed) {
    while (next != inputs.end() && files.contains(next->name)) ++next;
    if (next == inputs.end()) {
      fail(ErrorKind::invalid_input, "no input is left for '{}'; the model's inputs are {}", file,
           quoted_names(inputs));
    }
    files.emplace(next->name, file);
  }
  return files;
}

TensorSpec with_given_shape(TensorSpec input, const std::map<std::string, Shape>& shapes) {
  if (const auto given = shapes.find(input.name); given != shapes.end()) {
    std::vector<Dimension>& axes = input.shape.emplace();
    for (const int64_t size : given->second) axes.push_back({.size = size});
  }
  return input;
}

/// NNEF gives numbers no width, so they take the input's.
Tensor parse_nnef_tensor(std::string_view bytes, DataType wanted) try {
  const nnef::TensorHeader header = nnef::read_header(bytes);
  const Tensor tensor = nnef::read_items(header, bytes);
  if (header.is_quantized && is_float(wanted)) {
    fail(ErrorKind::invalid_input, "it holds quantised codes, but the model takes real numbers");
  }
  const bool is_widened = (is_float(header.type) && is_float(wanted)) ||
                          (is_integer(header.type) && wanted == DataType::int64);
  return is_widened ? converted(tensor, wanted) : tensor;
} catch (const Error& error) {
  // The reader takes every such file for a model's weights.
  if (error.kind() != ErrorKind::invalid_model) throw;
  throw Error(ErrorKind::invalid_input, error.what());
}

Tensor parse_array(std::string_view bytes, const fs::path& path, DataType wanted) {
  if (nnef::is_tensor_file(bytes)) return parse_nnef_tensor(bytes, wanted);
  if (is_npy(bytes)) return parse_npy(bytes);
  if (bytes.empty()) fail(ErrorKind::invalid_input, "the file is empty");
  if (path.extension() == ".pb") return parse_onnx_tensor(bytes);
  if (bytes.starts_with("PK")) {
    fail(ErrorKind::unsupported, "it is a .npz or other zip archive; save each array as .npy");
  }
  fail(ErrorKind::invalid_input, "it is not a .npy, .pb, .dat, JPEG or PNG file");
}

}  // namespace

Feeds read_feeds(std::span<const std::string> arguments, std::span<const TensorSpec> inputs,
                 const std::map<std::string, Shape>& shapes, Preprocess preprocess) {
  const std::map<std::string, fs::path> files = assign_files(arguments, inputs);
  Feeds feeds;
  bool has_image = false;
  for (const TensorSpec& input : inputs) {
    const auto file = files.find(input.name);
    if (file == files.end()) continue;
    const fs::path& path = file->second;
    const std::string bytes = read_file(path);
    feeds[input.name] = in_file(path, [&] {
      if (!is_jpeg(bytes) && !is_png(bytes)) return parse_array(bytes, path, input.type);
      has_image = true;
      return image_to_input(is_jpeg(bytes) ? decode_jpeg(bytes) : decode_png(bytes),
                            with_given_shape(input, shapes), preprocess);
    });
  }
  if (preprocess != Preprocess::none && !has_image) {
    fail(ErrorKind::invalid_input, "--preprocess is for JPEG and PNG inputs, and there is none");
  }
  return feeds;
}

}  // namespace keener
