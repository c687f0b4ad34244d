#include "devices/opencl/source.h"

#include <bit>
#include <cstdlib>

#include "base/error.h"

namespace keener::opencl {
namespace {

/// The same sequence of elements, with as few axes as will do.
Layout merged_in_sequence(const Layout& layout) {
  Layout merged;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const int64_t size = layout.shape[axis];
    const int64_t stride = layout.strides[axis];
    if (size == 1) continue;
    if (merged.rank() > 0 && merged.strides.back() == size * stride) {
      merged.shape.back() *= size;
      merged.strides.back() = stride;
    } else {
      merged.shape.push_back(size);
      merged.strides.push_back(stride);
    }
  }
  return merged;
}

}  // namespace

bool is_addressable(const Layout& layout) {
  int64_t reach = 0;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    reach += (layout.shape[axis] - 1) * std::abs(layout.strides[axis]);
  }
  return layout.size() <= most_elements && reach <= most_elements;
}

void require_countable(int64_t elements) {
  if (elements <= most_elements) return;
  fail(ErrorKind::unsupported, "{} elements are more than the OpenCL kernels count", elements);
}

void fail_as_unaddressable() {
  fail(ErrorKind::unsupported, "a tensor spans more elements than the OpenCL kernels count");
}

std::string float_text(float value) {
  return fmt::format("as_float({:#x}u)", std::bit_cast<std::uint32_t>(value));
}

Source::Source(std::string_view name, int64_t vector, int64_t group_size)
    : name_(name), vector_(vector), group_size_(group_size) {
  define("VECTOR", vector).define("GROUP_SIZE", group_size).use("common");
}

Source& Source::define(std::string_view name, std::string_view text) {
  macros_ += fmt::format("#define {} {}\n", name, text);
  return *this;
}

Source& Source::define(std::string_view name, int64_t number) {
  if (std::abs(number) > most_elements) {
    fail(ErrorKind::unsupported, "the size {} is beyond the OpenCL kernels", number);
  }
  // VECTOR is pasted into the names of types, so only a sign gets brackets.
  return define(name, number < 0 ? fmt::format("({})", number) : std::to_string(number));
}

Source& Source::define_offsets(std::string_view name, const Layout& layout) {
  if (!is_addressable(layout)) fail_as_unaddressable();
  const Layout merged = merged_in_sequence(layout);
  std::string sum = "0";
  int64_t inner = 1;
  for (std::size_t axis = merged.rank(); axis-- > 0; inner *= merged.shape[axis]) {
    if (merged.strides[axis] == 0) continue;
    const std::string wrap = axis > 0 ? fmt::format(" % {}u", merged.shape[axis]) : "";
    sum += fmt::format(" + (int)((uint)(i) / {}u{}) * {}", inner, wrap, merged.strides[axis]);
  }
  return define(fmt::format("{}(i)", name), fmt::format("({})", sum));
}

Source& Source::use(std::string_view file) {
  files_ += fmt::format("#line 1 \"{}.cl\"\n{}", file, embedded_file(file));
  return *this;
}

KernelSource Source::finish() const { return {macros_ + Source(*this).use(name_).files_, name_}; }

}  // namespace keener::opencl
