#pragma once

#include <array>
#include <mutex>
#include <span>
#include <string>
#include <variant>

#include "devices/opencl/hardware.h"

namespace keener::opencl {

struct KernelSource {
  std::string text;
  std::string name;
  /// A user wrote it, and is to blame if it does not compile.
  bool is_custom = false;
};

using Argument = std::variant<cl_mem, cl_ulong, cl_int>;

struct WorkSizes {
  std::span<const std::size_t> global;
  /// Empty leaves it to the driver.
  std::span<const std::size_t> local;
};

/// Whether kernels may take it that every array starts at a multiple of `widest_access` bytes.
enum class Starts { anywhere, aligned };
inline constexpr int64_t widest_access = 16;

/// It is compiled when first enqueued, so that planning costs little. Thread-safe.
class Kernel {
 public:
  /// The context and the hardware must outlast its use.
  Kernel(cl_context context, const Hardware& hardware, KernelSource source)
      : context_(context), hardware_(hardware), source_(std::move(source)) {}

  /// Returns the driver's status. `event` may be null.
  [[nodiscard]] cl_int enqueue(cl_command_queue queue, std::span<const Argument> arguments,
                               WorkSizes sizes, cl_event* event, Starts starts = Starts::anywhere);

 private:
  [[nodiscard]] Owned<cl_kernel> build(std::size_t argument_count, Starts starts) const;
  /// Null if the driver will not have it.
  [[nodiscard]] Owned<cl_program> load(const std::string& binary, const char* options) const;
  [[nodiscard]] Owned<cl_program> compile(const char* options) const;

  cl_context context_;
  const Hardware& hardware_;
  /// A kernel holds its arguments from when they are set until it is enqueued.
  std::mutex mutex_;
  KernelSource source_;
  /// By Starts.
  std::array<Owned<cl_kernel>, 2> kernels_;
};

}  // namespace keener::opencl
