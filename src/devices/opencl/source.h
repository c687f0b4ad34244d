// A kernel's text: the macros that fit it to one workload, and then its files.
#pragma once

#include <string>
#include <string_view>

#include "base/layout.h"
#include "devices/opencl/kernel.h"

namespace keener::opencl {

/// Kernels count elements in 32 bits, with which GPUs are twice as fast. The slack is for the
/// work-items that round a count up to whole groups.
inline constexpr int64_t most_elements = INT32_MAX - (1 << 20);

/// Whether kernels can count its elements, and the distances between them.
bool is_addressable(const Layout& layout);

/// Throws unless kernels can count so many.
void require_countable(int64_t elements);
[[noreturn]] void fail_as_unaddressable();

/// The text of kernels/NAME.cl. embedded.cpp lists the names.
std::string_view embedded_file(std::string_view name);

/// An exact expression for any float.
std::string float_text(float value);

class Source {
 public:
  /// `name` is the kernel's and its file's. `vector` is the floats in a `floatv`.
  Source(std::string_view name, int64_t vector, int64_t group_size);

  [[nodiscard]] int64_t vector() const { return vector_; }
  [[nodiscard]] int64_t group_size() const { return group_size_; }

  Source& define(std::string_view name, std::string_view text);
  Source& define(std::string_view name, int64_t number);
  Source& define_flag(std::string_view name, bool is_set) { return define(name, is_set ? 1 : 0); }
  /// NAME(i): the offset of the element that comes ith in row-major sequence. The outermost size is
  /// not in it, so that other batches get the same text.
  Source& define_offsets(std::string_view name, const Layout& layout);
  /// A file that the kernel's own builds on.
  Source& use(std::string_view file);

  [[nodiscard]] KernelSource finish() const;

 private:
  std::string name_;
  int64_t vector_;
  int64_t group_size_;
  std::string macros_;
  std::string files_;
};

}  // namespace keener::opencl
