#include "formats/data/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>
#include <string>

#include "base/copy.h"
#include "base/error.h"
#include "base/file.h"
#include "base/layout.h"
#include "base/raw_bytes.h"

namespace keener {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t header_alignment = 64;

struct TypeCode {
  DataType type;
  std::string_view code;
};

constexpr std::array<TypeCode, 13> type_codes{{
    {DataType::float32, "f4"},
    {DataType::float64, "f8"},
    {DataType::float16, "f2"},
    {DataType::bfloat16, "V2"},
    {DataType::int8, "i1"},
    {DataType::int16, "i2"},
    {DataType::int32, "i4"},
    {DataType::int64, "i8"},
    {DataType::uint8, "u1"},
    {DataType::uint16, "u2"},
    {DataType::uint32, "u4"},
    {DataType::uint64, "u8"},
    {DataType::boolean, "b1"},
}};

struct Header {
  /// NumPy's type string, such as "<f4".
  std::string_view descr;
  bool fortran_order = false;
  Shape shape;
};

/// Reads the Python dictionary that heads a file.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        descr = type_string();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        shape = tuple();
      } else {
        fail_to_find("'descr', 'fortran_order' or 'shape'");
      }
      accept(",");
    }
    if (!descr || !fortran_order || !shape) fail_to_find("'descr', 'fortran_order' and 'shape'");
    return {*descr, *fortran_order, *shape};
  }

 private:
  [[noreturn]] static void fail_to_find(std::string_view what) {
    fail(ErrorKind::invalid_input, "the .npy header is damaged: expected {}", what);
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_to_find(token);
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"' && !accept("\"")) fail_to_find("a string");
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail_to_find("a closing quote");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  std::string_view type_string() {
    if (accept("[")) {
      fail(ErrorKind::unsupported, "it holds a structured array; save one of its fields instead");
    }
    return string();
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail_to_find("True or False");
    return false;
  }

  Shape tuple() {
    Shape sizes;
    expect("(");
    while (!accept(")")) {
      int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) fail_to_find("a size from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers
      accept(",");
      sizes.push_back(size);
    }
    return sizes;
  }

  std::string_view rest_;
};

/// Removes `count` bytes from the front of `bytes`, and returns them.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) fail(ErrorKind::invalid_input, "the .npy header is truncated");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

Header take_header(std::string_view& bytes) {
  if (take(bytes, magic.size()) != magic) fail(ErrorKind::invalid_input, "it is not a .npy file");
  const int major = static_cast<unsigned char>(take(bytes, 2).front());
  if (major < 1 || major > 3) {
    fail(ErrorKind::unsupported, ".npy format version {} is unknown; 1 to 3 are read", major);
  }
  std::uint32_t length = 0;
  std::ranges::copy(take(bytes, major == 1 ? 2 : 4), reinterpret_cast<char*>(&length));
  return HeaderParser(take(bytes, length)).parse();
}

DataType type_of(std::string_view descr) {
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  const auto* found = std::ranges::find(type_codes, code, &TypeCode::code);
  if (found != type_codes.end()) return found->type;

  std::string_view elements = "elements of a type that no model takes";
  if (code.starts_with('O')) elements = "pickled Python objects";
  if (code.starts_with('U') || code.starts_with('S')) elements = "strings";
  if (code.starts_with('c')) elements = "complex numbers";
  fail(ErrorKind::unsupported, "it holds {} ('{}'); save an array of real numbers or booleans",
       elements, descr);
}

void require_byte_size(const Header& header, DataType type, std::size_t present) {
  // A double holds any size that a file can have exactly, and cannot overflow on a false one.
  auto needed = static_cast<double>(size_of(type));
  for (const int64_t size : header.shape) needed *= static_cast<double>(size);
  if (needed == static_cast<double>(present)) return;
  fail(ErrorKind::invalid_input, "{}: {} {} takes {:.0f} bytes, but {} follow the header",
       needed > static_cast<double>(present) ? "it is truncated" : "it holds more than one array",
       name_of(type), shape_text(header.shape), needed, present);
}

std::string header_text(const Tensor& tensor) {
  const auto* found = std::ranges::find(type_codes, tensor.type(), &TypeCode::type);
  if (found == type_codes.end()) fail(ErrorKind::invalid_input, "there is no tensor to write");
  std::string sizes;
  for (const int64_t size : tensor.shape()) sizes += fmt::format("{}, ", size);
  return fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                     size_of(tensor.type()) == 1 ? '|' : '<', found->code, sizes);
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Tensor parse_npy(std::string_view bytes) {
  const Header header = take_header(bytes);
  const DataType type = type_of(header.descr);
  require_byte_size(header, type, bytes.size());

  Tensor tensor(type, header.shape);
  char* const elements = static_cast<char*>(tensor.data());
  std::ranges::copy(bytes, elements);
  if (header.descr.starts_with('>')) {
    const std::size_t width = size_of(type);
    for (std::size_t at = 0; at < bytes.size(); at += width) {
      std::reverse(elements + at, elements + at + width);
    }
  }
  if (type == DataType::boolean) {
    // NumPy takes any byte but 0 as true; C++ allows only 1.
    std::replace_if(elements, elements + bytes.size(), [](char byte) { return byte != 0; }, 1);
  }
  if (!header.fortran_order) return tensor;

  AxisOrder last_axis_outermost = row_major_order(header.shape.size());
  std::ranges::reverse(last_axis_outermost);
  return gather_elements(tensor, Layout::dense(header.shape, last_axis_outermost));
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  constexpr std::string_view version("\x01\x00", 2);
  std::string header = header_text(tensor);
  const std::size_t unpadded =
      magic.size() + version.size() + sizeof(std::uint16_t) + header.size();
  header.append(header_alignment - 1 - unpadded % header_alignment, ' ');
  header += '\n';

  const auto length = std::bit_cast<std::array<char, 2>>(static_cast<std::uint16_t>(header.size()));
  const std::array<std::string_view, 5> parts{
      magic, version, std::string_view(length.data(), length.size()), header, raw_bytes_of(tensor)};
  write_file(path, parts);
}

}  // namespace keener
