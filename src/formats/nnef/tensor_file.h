// NNEF's tensor files (.dat): a header of 128 bytes, and then the items in row-major order.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "keener/tensor.h"

namespace keener::nnef {

/// What the codes of a quantised tensor stand for, where an old file says that itself.
struct StoredRange {
  float least = 0;
  float most = 0;
  bool is_logarithmic = false;
};

struct TensorHeader {
  static constexpr std::size_t size = 128;
  static constexpr std::size_t max_rank = 8;

  Shape shape;
  int bits = 0;
  /// The narrowest that holds the items.
  DataType type = DataType::undefined;
  /// The items are integers that stand for real numbers.
  bool is_quantized = false;
  std::optional<StoredRange> range;
};

/// Judges by the first bytes alone.
bool is_tensor_file(std::string_view bytes);

/// Throws unless all of the file's items are there.
TensorHeader read_header(std::string_view bytes);

/// `mapping` is what `bytes` lie in, if they are mapped.
Tensor read_items(const TensorHeader& header, std::string_view bytes,
                  const MappedFile* mapping = nullptr);

std::string tensor_file_of(const Tensor& tensor, bool is_quantized = false);

}  // namespace keener::nnef
