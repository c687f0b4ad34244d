#include "formats/onnx/foreign.h"

#include <array>

#include "base/words.h"

namespace keener::onnx {
namespace {

struct Signature {
  std::string_view bytes;
  std::string_view description;
  std::size_t offset = 0;
};

constexpr auto signatures = std::to_array<Signature>({
    {git_lfs_signature, "a Git LFS pointer; fetch the real file with 'git lfs pull'"},
    {"PK\3\4", "a zip archive, such as a PyTorch checkpoint; export the model to ONNX first"},
    {"\x80\x02", "a Python pickle, such as a PyTorch checkpoint; export the model to ONNX first"},
    {"\x80\x04", "a Python pickle; export the model to ONNX first"},
    {"\x80\x05", "a Python pickle; export the model to ONNX first"},
    {"\x89HDF", "an HDF5 file, such as a Keras model; convert the model to ONNX first"},
    {"\x1f\x8b", "a gzip archive; unpack it first, or if it is NNEF, give the path of a .nnef.tgz"},
    {"\x93NUMPY", "a NumPy array"},
    {"\x89PNG", "a PNG image"},
    {"\xff\xd8\xff", "a JPEG image"},
    {"GGUF", "a GGUF model"},
    {"TFL3", "a TensorFlow Lite model; convert it to ONNX first", 4},
    {"ORTM", "a model in ONNX Runtime's own format; use the ONNX file that it was made from", 4},
    {"{\"", "a safetensors file, which holds weights but no graph", 8},
});

}  // namespace

std::string_view describe_foreign_file(std::string_view bytes) {
  bytes = without_byte_order_mark(bytes);
  const std::size_t first = bytes.find_first_not_of(" \t\r\n");
  const char opening = first != std::string_view::npos ? bytes[first] : ' ';
  for (const auto& [start, description, offset] : signatures) {
    if (bytes.size() > offset && bytes.substr(offset).starts_with(start)) return description;
  }
  if (opening == '<') return "HTML or XML, perhaps a web page saved instead of the download";
  if (opening == '{') return "JSON";
  return {};
}

}  // namespace keener::onnx
