// Kernels in which a work-item makes one vector of the output, which they see as rows.
#pragma once

#include <string>

#include "devices/opencl/implementation.h"
#include "ops/formula.h"

namespace keener::opencl {

/// For `size` elements in rows of `columns`. A schedule's `group_rows` is the size of a group.
Way element_way(const Hardware& hardware, int64_t size, int64_t columns);
/// For a kernel that takes one element at a time, of the workload's output.
std::vector<Way> scalar_ways(const Workload& workload, const Machine& machine);
/// For one that takes vectors.
std::vector<Way> vector_ways(const Workload& workload, const Machine& machine);

/// Defines COLUMNS, and adds the launch.
void add_for_each_vector(Recipe& recipe, KernelCall& call, int64_t rows, int64_t columns);

struct NamedView {
  std::string name;
  View view;
};

/// Views of one shape, walked together in the memory order of the first.
class ElementWalk {
 public:
  explicit ElementWalk(std::vector<NamedView> views);

  [[nodiscard]] int64_t columns() const { return views_[0].view.layout.shape.back(); }
  [[nodiscard]] int64_t column_stride(std::size_t view) const {
    return views_[view].view.layout.strides.back();
  }
  /// With the schedule's vector, or a shorter one for short rows.
  [[nodiscard]] KernelCall start(std::string_view kernel, const Schedule& schedule) const;
  /// Passes the views, with NAME_row and NAME_column, and adds the launch.
  void add(Recipe& recipe, KernelCall& call) const;

 private:
  std::vector<NamedView> views_;
};

/// `statements` see the views as `output`, `input0`, `input1` and so on.
void add_elementwise(Recipe& recipe, const Schedule& schedule, const View& output,
                     const std::vector<View>& inputs, std::string_view statements);

/// Between floats and halves too. Without a schedule it takes its best guess.
void add_copy(Recipe& recipe, const View& source, const View& target,
              const std::optional<Schedule>& schedule = {});

/// A call of one of functions.cl.
std::string formula_text(const Formula& formula, std::string_view x, std::string_view y);

}  // namespace keener::opencl
