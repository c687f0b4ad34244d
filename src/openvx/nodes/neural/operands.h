// How the kernels on tensors check, read and write their parameters. Each has its first input at
// index 0.
#pragma once

#include <string_view>
#include <vector>

#include "openvx/nodes/kernels.h"
#include "openvx/nodes/neural/numbers.h"

namespace keener::vx::neural {

using Dims = std::vector<vx_size>;

/// Bounds the items of an input, and each padding, dilation and window. So the product of two
/// sizes fits in 64 bits, and so does any sum of products of items.
inline constexpr vx_size largest_size = std::numeric_limits<vx_int32>::max();

Dims dims_of(const Call& call, int index);
int64_t product_of(std::span<const vx_size> dims);

/// Refuses a size beyond the limit.
int64_t limited(vx_size size, std::string_view name);
/// Refuses an input that is too large, or is not in the first input's format, one of the three.
void check_operand(const Call& call, int index, std::string_view name);
void check_rank(const Call& call, int index, std::string_view name, vx_size least,
                vx_size most = most_axes);
void check_dims(const Call& call, int index, std::string_view name, const Dims& dims);
/// The first input is [width, height, channels], and then any dimensions of a batch.
void check_maps(const Call& call);
void check_policy(const Policy& policy);
/// Refuses an infinity or a NaN.
double finite_value(const Call& call, int index, std::string_view name);

/// The output has these dimensions, and the first input's format unless `type` is given.
void want(const Call& call, Wanted wanted, int index, const Dims& dims,
          vx_enum type = VX_TYPE_INVALID);
/// The output's width (axis 0) or height (axis 1), where only the application can choose it.
int64_t chosen_size(const Call& call, int index, int axis);

/// An input's items, without gaps. Null if it is absent.
template <typename T>
std::shared_ptr<const T[]> items_of(const Call& call, int index) {
  if (!call.has(index)) return nullptr;
  return std::static_pointer_cast<const T[]>(call.get<Tensor>(index).dense_input());
}

/// Calls `fill(const T* input, T* output)`, with T the first input's type.
template <typename Fill>
void produce(const Call& call, int output, const Fill& fill) {
  const std::shared_ptr<const void> input = call.get<Tensor>(0).dense_input();
  call.get<Tensor>(output).write_dense([&](void* items) {
    with_format(call.form(0).item_type, [&]<typename T>(T) {
      fill(static_cast<const T*>(input.get()), static_cast<T*>(items));
    });
  });
}

/// Shares the calls `work(index)` among the team. Each touches about `items` items.
template <typename Work>
void for_each_index(Team& team, int64_t count, int64_t items, const Work& work) {
  // Some microseconds of work, against the tens of nanoseconds that taking a task costs.
  constexpr int64_t items_in_task = 8192;
  const int64_t tasks = ceil_div(count, ceil_div(items_in_task, items));
  team.for_each(tasks, [&](int64_t task) {
    const Range part = even_part(count, tasks, task);
    for (int64_t index = part.begin; index < part.end; ++index) work(index);
  });
}

/// A walk along the rows of an output, through an input that is transposed or broadcast.
class Walk {
 public:
  /// The input's dimensions of 1 are repeated.
  Walk(const Dims& input, Dims output);

  /// The output's axis `first` runs along the input's `second`, and the reverse.
  void swap_axes(vx_size first, vx_size second) { std::swap(strides_[first], strides_[second]); }
  /// Where the input's items for a row of the output begin, and how far apart they are.
  [[nodiscard]] int64_t start(int64_t row) const;
  [[nodiscard]] int64_t step() const { return strides_.front(); }

 private:
  Dims output_;
  std::vector<int64_t> strides_;
};

}  // namespace keener::vx::neural
