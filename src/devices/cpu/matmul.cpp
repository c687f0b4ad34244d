// MatMul. One constant matrix is packed once, and multiplies all the rows of the batch as one
// product. Any other right side is packed by the task that needs it.
#include "devices/cpu/epilogue.h"
#include "devices/cpu/implementation.h"
#include "devices/cpu/matrices.h"
#include "devices/cpu/narrow_product.h"
#include "devices/cpu/tiling.h"

namespace keener::cpu {
namespace {

constexpr std::size_t right_input = 1;

bool has_weights(const Workload& workload) {
  const Operand& right = workload.inputs[right_input];
  return right.is_constant && right.layout.rank() == 2;
}

/// False for a vector times a batch of matrices, and where a residual widens the result.
bool has_usual_result(const Workload& workload) {
  const Shape& left = workload.inputs[0].shape();
  const Shape& right = workload.inputs[right_input].shape();
  Shape shape = left;
  if (right.size() > 2) {
    if (left.size() < 2) return false;
    const Dims batch = broadcast_shapes(to_dims(batch_of(workload.inputs[0])),
                                        to_dims(batch_of(workload.inputs[right_input])));
    shape = to_numbers(batch).value_or(Shape());
    shape.insert(shape.end(), left.end() - 2, left.end());
  }
  shape.back() = right.back();
  return shape == workload.outputs[0].shape();
}

std::optional<Terms> terms(const Workload& workload) {
  const Layout& left = workload.inputs[0].layout;
  const Layout& right = workload.inputs[right_input].layout;
  if (right.rank() < 2 || !has_usual_result(workload)) return std::nullopt;

  Terms terms{.output_order = row_major_order(workload.outputs[0].layout.rank()),
              .spaced_rows = true};
  require_contiguous_rows(workload, 0, terms);
  if (right.rank() == 2 && !left.row_stride(row_major_order(left.rank()))) {
    terms.relayout(0, Layout::dense(left.shape));
  }
  if (has_weights(workload)) {
    terms.packed = {right_input};
  } else {
    require_packable(workload, right_input, terms);
  }
  add_epilogue_terms(workload, terms);
  return terms;
}

ProductSize extents(const Workload& workload, Algorithm /*algorithm*/) {
  const ProductGeometry geometry = ProductGeometry::of(workload);
  return {geometry.count, geometry.output.rows, geometry.output.columns, geometry.left.columns};
}

Schedule guess_floats(const Workload& workload, const Machine& machine) {
  const ProductSize size = extents(workload, Algorithm::direct);
  Schedule schedule = guess_product(machine, size);
  if (!has_weights(workload)) {
    // What a task packs should still be in the second cache when it is used.
    const int64_t columns = machine.second_cache_floats() / 2 / size.depth;
    schedule.block_columns = std::clamp<int64_t>(columns, 1, schedule.block_columns);
  }
  return schedule;
}

Schedule best_guess(const Workload& workload, const Machine& machine) {
  if (machine.uses_bfloats && has_weights(workload)) {
    const Convolution convolution = product_as_convolution(workload);
    if (suits_bfloats(convolution, machine))
      return guess_narrow(convolution, machine, Algorithm::bfloat16);
  }
  return guess_floats(workload, machine);
}

std::vector<Schedule> alternatives(const Workload& workload, const Machine& machine) {
  const Schedule guess = best_guess(workload, machine);
  if (!has_weights(workload)) return with_each_tile(machine, guess);
  std::vector<Schedule> schedules = with_each_tile_and_pairs(
      machine, guess_floats(workload, machine), extents(workload, Algorithm::direct));
  if (guess.algorithm != Algorithm::direct) {
    std::ranges::copy(with_each_tile(machine, guess), std::back_inserter(schedules));
  }
  return schedules;
}

class MatMulStep : public Step {
 public:
  explicit MatMulStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        geometry_(ProductGeometry::of(request.workload)),
        tiling_(tiling_of(request.schedule)),
        finisher_(request.workload, row_major_order(request.workload.outputs[0].layout.rank())),
        rows_(geometry_.output.rows, request.schedule.block_rows),
        columns_(geometry_.output.columns, request.schedule.block_columns, tiling_.panel_width) {
    if (!has_weights(request.workload)) return;
    const Layout& right = request.workload.inputs[right_input].layout;
    const Panels panels{right.broadcast_to({1, depth(), geometry_.output.columns}),
                        tiling_.panel_width, kernels_.lanes};
    weights_ =
        request.weights.product(request.constants[right_input], panels, request.schedule.algorithm);
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    if (weights_.pairing) return weights_.pairing->scratch_floats(rows_.largest()) * sizeof(float);
    if (weights_.panels) return 0;
    return depth() * round_up(columns_.largest(), kernels_.lanes) * sizeof(float);
  }

  void run(const StepContext& context) const override {
    const int64_t task_count = geometry_.count * rows_.count() * columns_.count();
    context.team.share(task_count, [&](Tasks& tasks) {
      if (weights_.panels) {
        multiply_by_weights(context, tasks);
      } else {
        multiply_by_input(context, tasks);
      }
    });
  }

 private:
  [[nodiscard]] int64_t depth() const { return geometry_.left.columns; }

  /// Columns change fastest, so that consecutive tasks share their rows.
  void multiply_by_weights(const StepContext& context, Tasks& tasks) const {
    int64_t ready_block = -1;
    kernels::Windows left;
    while (const std::optional<int64_t> task = tasks.next()) {
      const int64_t block = *task / columns_.count();
      const Range rows = rows_[block];
      if (std::exchange(ready_block, block) != block) {
        left = left_of(context, 0, rows);
        if (weights_.pairing) {
          left = weights_.pairing->balance(left, rows.size(), context.scratch_of(tasks));
        }
      }
      const Range columns = columns_[*task % columns_.count()];
      multiply(context, left, 0, rows, columns, weights_.panels.get() + columns.begin * depth());
    }
  }

  /// Rows change fastest, so that consecutive tasks share what one has packed.
  void multiply_by_input(const StepContext& context, Tasks& tasks) const {
    float* packed = context.scratch_of(tasks);
    int64_t ready_block = -1;
    while (const std::optional<int64_t> task = tasks.next()) {
      const int64_t block = *task / rows_.count();
      const int64_t matrix = block / columns_.count();
      const Range columns = columns_[block % columns_.count()];
      if (const Matrices& right = geometry_.right; std::exchange(ready_block, block) != block) {
        pack_matrix(kernels_, context.input(right_input) + right.at(matrix, 0, columns.begin),
                    right.row_stride, right.column_stride, {depth(), columns.size()},
                    tiling_.panel_width, packed);
      }
      const Range rows = rows_[*task % rows_.count()];
      multiply(context, left_of(context, matrix, rows), matrix, rows, columns, packed);
    }
  }

  [[nodiscard]] kernels::Windows left_of(const StepContext& context, int64_t matrix,
                                         Range rows) const {
    return {.data = context.input(0) + geometry_.left.at(matrix, rows.begin),
            .pixel_stride = geometry_.left.row_stride,
            .run_length = depth()};
  }

  void multiply(const StepContext& context, const kernels::Windows& left, int64_t matrix,
                Range rows, Range columns, const float* weights) const {
    const Matrices& output = geometry_.output;
    kernels_.multiply({
        .left = left,
        .weights = weights,
        .output = {context.output() + output.at(matrix, rows.begin, columns.begin),
                   output.row_stride},
        .extent = {rows.size(), columns.size()},
        .finish = finisher_.at(context, matrix * output.rows + rows.begin, columns.begin),
        .tiling = tiling_,
        .column_balances = weights_.balances_from(columns.begin),
    });
  }

  const kernels::Kernels& kernels_;
  ProductGeometry geometry_;
  kernels::Tiling tiling_;
  Finisher finisher_;
  Blocks rows_;
  Blocks columns_;
  PackedWeights::Right weights_;
};

std::unique_ptr<Step> build(const BuildRequest& request) {
  if (request.schedule.algorithm != Algorithm::bfloat16) return build_step<MatMulStep>(request);
  return build_narrow(product_as_convolution(request.workload),
                      row_major_order(request.workload.outputs[0].layout.rank()), request);
}

}  // namespace

Convolution product_as_convolution(const Workload& workload) {
  const ProductGeometry geometry = ProductGeometry::of(workload);
  const auto as_line = [](const Matrices& matrix) {
    return Images::of({{1, matrix.columns, matrix.rows}, {0, 1, matrix.row_stride}});
  };
  const int64_t rows = geometry.output.rows;
  const Layout& right = workload.inputs[right_input].layout;
  return {as_line(geometry.left),
          as_line(geometry.output),
          {{}, {.input = rows, .output = rows}},
          right.broadcast_to({1, 1, 1, right.shape[0], right.shape[1]})};
}

const Implementation matmul_implementation{terms, best_guess, alternatives, build, extents};

}  // namespace keener::cpu
