// A step as a list of kernels, each with the arrays that it works on.
#pragma once

#include <vector>

#include "devices/opencl/source.h"
#include "devices/opencl/weights.h"
#include "runtime/device.h"

namespace keener::opencl {

/// A kernel's argument. The default is one that is absent.
struct Array {
  enum class Space { operand, spare, own };

  ElementType type;
  Space space = Space::own;
  /// Which operand, counting the inputs first; or which spare buffer.
  std::size_t index = 0;
  Buffer buffer;
  int64_t byte_offset = 0;

  explicit operator bool() const { return type.bytes != 0; }
  [[nodiscard]] Array shifted(int64_t elements) const {
    return {type, space, index, buffer, byte_offset + elements * type.bytes};
  }
};

/// Some of an array's elements.
struct View {
  Array array;
  Layout layout;

  [[nodiscard]] Array first() const { return array.shifted(layout.offset); }
  [[nodiscard]] View as(Layout other) const { return {array, std::move(other)}; }
  /// One that is absent stays so.
  [[nodiscard]] View broadcast_to(const Shape& shape) const {
    return as(layout.broadcast_to(shape));
  }
};

/// One of Keener's kernels, with its arguments so far.
struct KernelCall : Source {
  using Source::Source;

  /// Adds the next argument. NAME_type is defined unless it is absent.
  KernelCall& pass(std::string_view name, Array array);

  std::vector<Array> arrays;
  /// After the arrays come the arguments of CommandQueue::watch.
  bool checks_indices = false;
};

class Recipe {
 public:
  Recipe(const Workload& workload, const Schedule& schedule, const Machine& machine,
         Constants constants, Weights& weights)
      : workload(workload),
        schedule(schedule),
        machine(machine),
        weights(weights),
        constants_(constants) {}

  [[nodiscard]] const Hardware& hardware() const { return machine.hardware(); }
  /// Absent if the input is left out.
  [[nodiscard]] View input(std::size_t index) const;
  [[nodiscard]] View output(std::size_t index = 0) const;
  /// Null unless the input is all of one.
  [[nodiscard]] std::shared_ptr<Constant> constant(std::size_t input) const;

  /// Memory that holds anything, for the length of the step. It starts a buffer.
  View spare(ElementType type, const Shape& shape);
  /// A copy that the step keeps, at full precision.
  Array table(const Tensor& tensor);

  /// `count` is the kernel's last argument.
  void add(const KernelCall& call, int64_t groups, int64_t count);
  /// A user's kernel, which takes arrays that start their buffers.
  void add_custom(KernelSource source, std::vector<Array> arrays,
                  std::vector<std::size_t> global_size, std::vector<std::size_t> local_size);

  [[nodiscard]] std::unique_ptr<Step> finish() &&;

  const Workload& workload;
  const Schedule& schedule;
  const Machine& machine;
  Weights& weights;

 private:
  class LaunchStep;

  struct Launch {
    std::shared_ptr<Kernel> kernel;
    std::vector<Array> arrays;
    std::vector<std::size_t> global_size;
    std::vector<std::size_t> local_size;
    /// Nothing for a user's kernel.
    std::optional<cl_int> count;
    bool checks_indices = false;
    /// Where its arrays start is known only in a run, which takes the program that suits them.
    bool gains_from_alignment = false;
  };

  Constants constants_;
  std::vector<Launch> launches_;
  std::vector<std::size_t> spare_bytes_;
  std::size_t table_bytes_ = 0;
};

}  // namespace keener::opencl
