#include "formats/nnef/tensor_file.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/arithmetic.h"
#include "base/layout.h"
#include "base/raw_bytes.h"
#include "ops/elements.h"

namespace keener::nnef {
namespace {

static_assert(std::endian::native == std::endian::little);

enum ItemCode : std::uint32_t {
  float_items,
  unsigned_items,
  quantized_unsigned_items,
  quantized_signed_items,
  signed_items,
  boolean_items,
  // Those of the first releases.
  linear_items = 0x10,
  logarithmic_items,
};

constexpr std::string_view magic = "\x4e\xef";

struct RawHeader {
  std::array<char, 2> magic;
  std::uint8_t major;
  std::uint8_t minor;
  std::uint32_t data_bytes;
  std::uint32_t rank;
  std::array<std::uint32_t, TensorHeader::max_rank> extents;
  std::uint32_t bits;
  std::uint32_t item_code;
  std::array<std::uint32_t, 19> parameters;
};
static_assert(sizeof(RawHeader) == TensorHeader::size);

DataType integer_type(int bits, bool is_signed) {
  using enum DataType;
  if (bits <= 8) return is_signed ? int8 : uint8;
  if (bits <= 16) return is_signed ? int16 : uint16;
  if (bits <= 32) return is_signed ? int32 : uint32;
  return is_signed ? int64 : uint64;
}

void describe_items(const RawHeader& raw, TensorHeader& header) {
  const int bits = header.bits;
  const std::uint32_t code = raw.item_code;
  if (code == float_items) {
    if (bits != 16 && bits != 32 && bits != 64) {
      fail(ErrorKind::invalid_model, "its floats have {} bits, but must have 16, 32 or 64", bits);
    }
    using enum DataType;
    header.type = bits == 16 ? float16 : bits == 32 ? float32 : float64;
  } else if (code == boolean_items) {
    if (bits != 1 && bits != 8) {
      fail(ErrorKind::invalid_model, "its truth values have {} bits, but must have 1 or 8", bits);
    }
    header.type = DataType::boolean;
  } else if (code == unsigned_items || code == signed_items) {
    // Before release 1.0.3, the first parameter told the two apart.
    header.type = integer_type(bits, code == signed_items || raw.parameters[0] != 0);
  } else if (code < signed_items || code == linear_items || code == logarithmic_items) {
    const StoredRange range{std::bit_cast<float>(raw.parameters[0]),
                            std::bit_cast<float>(raw.parameters[1]),
                            code == quantized_signed_items || code == logarithmic_items};
    if (range.least < range.most) header.range = range;
    header.is_quantized = true;
    header.type = integer_type(bits, code == quantized_signed_items && !header.range);
  } else {
    fail(ErrorKind::unsupported, "its item type {} of vendor {} is not one of Khronos's",
         code & UINT16_MAX, code >> 16);
  }
}

/// Whole bytes are little-endian. Other widths fill each byte from its top bit, as booleans do.
uint64_t item_at(std::string_view data, std::size_t index, int bits) {
  uint64_t item = 0;
  if (bits % 8 == 0) {
    std::memcpy(&item, &data[index * (bits / 8)], bits / 8);
    return item;
  }
  for (std::size_t bit = index * bits; bit < (index + 1) * bits; ++bit) {
    item = item << 1 | (static_cast<unsigned char>(data[bit / 8]) >> (7 - bit % 8) & 1U);
  }
  return item;
}

}  // namespace

bool is_tensor_file(std::string_view bytes) { return bytes.starts_with(magic); }

TensorHeader read_header(std::string_view bytes) {
  if (!is_tensor_file(bytes)) fail(ErrorKind::invalid_model, "it is not an NNEF tensor file");
  if (bytes.size() < TensorHeader::size) fail(ErrorKind::invalid_model, "it is truncated");
  RawHeader raw{};
  std::memcpy(&raw, bytes.data(), sizeof raw);
  if (raw.major != 1 || raw.minor != 0) {
    fail(ErrorKind::unsupported, "its version is {}.{}, but Keener reads 1.0", raw.major,
         raw.minor);
  }
  if (raw.rank > TensorHeader::max_rank || raw.bits < 1 || raw.bits > 64) {
    fail(ErrorKind::invalid_model, "it claims {} axes, and {} bits for each item", raw.rank,
         raw.bits);
  }
  TensorHeader header{.shape = {raw.extents.begin(), raw.extents.begin() + raw.rank},
                      .bits = static_cast<int>(raw.bits)};
  describe_items(raw, header);
  const int64_t needed = ceil_div(checked_multiply(element_count(header.shape), header.bits), 8);
  if (needed != raw.data_bytes) {
    fail(ErrorKind::invalid_model, "its header gives {} bytes, but {} items of {} bits take {}",
         raw.data_bytes, shape_text(header.shape), header.bits, needed);
  }
  if (const std::size_t found = bytes.size() - sizeof raw; found != raw.data_bytes) {
    fail(ErrorKind::invalid_model, "it is {}: it has {} bytes of items, but its header gives {}",
         found < raw.data_bytes ? "truncated" : "too long", found, raw.data_bytes);
  }
  return header;
}

Tensor read_items(const TensorHeader& header, std::string_view bytes, const MappedFile* mapping) {
  const std::string_view data = bytes.substr(TensorHeader::size);
  Tensor tensor(header.type, header.shape);
  auto* const target = static_cast<char*>(tensor.data());
  const std::size_t size = size_of(header.type);
  if (header.type != DataType::boolean && std::cmp_equal(header.bits, 8 * size)) {
    if (mapping != nullptr) {
      mapping->copy_out(data, target);
    } else {
      std::ranges::copy(data, target);
    }
    return tensor;
  }
  const uint64_t sign = is_signed_integer(header.type) ? uint64_t{1} << (header.bits - 1) : 0;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    uint64_t item = (item_at(data, i, header.bits) ^ sign) - sign;
    if (header.type == DataType::boolean) item = item != 0 ? 1 : 0;
    std::memcpy(target + i * size, &item, size);
  }
  return tensor;
}

std::string tensor_file_of(const Tensor& tensor, bool is_quantized) {
  const Shape& shape = tensor.shape();
  if (shape.size() > TensorHeader::max_rank || tensor.byte_size() > UINT32_MAX) {
    fail(ErrorKind::unsupported, "a tensor file holds at most {} axes and 4 GiB, which {} passes",
         TensorHeader::max_rank, shape_text(shape));
  }
  RawHeader raw{.magic = {magic[0], magic[1]},
                .major = 1,
                .rank = static_cast<std::uint32_t>(shape.size()),
                .bits = static_cast<std::uint32_t>(8 * size_of(tensor.type()))};
  std::ranges::copy(shape, raw.extents.begin());
  std::string file(sizeof raw, '\0');
  const std::string_view items = raw_bytes_of(tensor);
  if (tensor.type() == DataType::boolean) {
    // Khronos's Python reader takes no other width.
    raw.bits = 1;
    raw.item_code = boolean_items;
    file.resize(sizeof raw + ceil_div(std::ssize(items), 8));
    for (std::size_t i = 0; i < items.size(); ++i) {
      file[sizeof raw + i / 8] |= static_cast<char>(items[i] << (7 - i % 8));
    }
  } else {
    const bool is_signed = is_signed_integer(tensor.type());
    raw.item_code = is_float(tensor.type()) ? float_items
                    : is_quantized ? (is_signed ? quantized_signed_items : quantized_unsigned_items)
                                   : (is_signed ? signed_items : unsigned_items);
    file += items;
  }
  raw.data_bytes = file.size() - sizeof raw;
  std::memcpy(file.data(), &raw, sizeof raw);
  return file;
}

}  // namespace keener::nnef
