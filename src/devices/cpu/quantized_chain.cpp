// QuantizedChain: a Chain that turns each piece from and into bytes while it is in the first cache.
#include <algorithm>
#include <numeric>

#include "devices/cpu/byte_operands.h"
#include "devices/cpu/chain.h"
#include "devices/cpu/implementation.h"

namespace keener::cpu {
namespace {

constexpr int64_t byte_values = 256;

/// A function from a byte to a byte is a table. The reference fills it, so that it is the same on
/// every CPU. Empty for any other Chain.
std::vector<std::uint8_t> table_of(const Workload& workload) {
  if (workload.inputs.size() != 1 || !is_byte(workload.inputs[0].type) ||
      !is_byte(workload.outputs[0].type)) {
    return {};
  }
  std::vector<std::uint8_t> table(byte_values);
  std::iota(table.begin(), table.end(), 0);
  const Tensor all = Tensor::borrow(workload.inputs[0].type, {byte_values}, table.data());
  const Tensor results = evaluate(
      {.op = workload.op, .outputs = {no_value}, .attributes = workload.attributes}, {&all, 1})[0];
  std::copy_n(static_cast<const std::uint8_t*>(results.data()), byte_values, table.begin());
  return table;
}

class QuantizedChainStep : public Step {
 public:
  explicit QuantizedChainStep(const BuildRequest& request)
      : QuantizedChainStep(request, as_rows(request.workload)) {}

  [[nodiscard]] std::size_t scratch_bytes() const override {
    return (inputs_.size() + program_.size()) * piece_floats * sizeof(float);
  }

  void run(const StepContext& context) const override {
    context.team.share(rows_.count() * columns_.count(), [&](Tasks& tasks) {
      while (const std::optional<int64_t> task = tasks.next()) {
        run_block(context, *task / columns_.count(), columns_[*task % columns_.count()],
                  context.scratch_of(tasks));
      }
    });
  }

 private:
  struct Source {
    std::optional<Coding> coding;
    /// 0 or 1.
    int64_t column_stride;
  };

  /// Where a piece lies.
  struct Piece {
    int64_t block;
    int64_t row;
    int64_t column;
    kernels::Extent extent;
  };

  QuantizedChainStep(const BuildRequest& request, const std::vector<Layout>& layouts)
      : kernels_(*request.machine.kernels),
        program_(read_program(request.workload.attributes)),
        table_(table_of(request.workload)),
        output_coding_(Codings::of_output(request.workload.attributes)),
        rows_(row_starts(layouts), request.schedule.block_rows),
        columns_(layouts[0].shape.back(), request.schedule.block_columns, kernels_.lanes) {
    for (std::size_t i = 0; i + 1 < layouts.size(); ++i) {
      inputs_.push_back(
          {Codings::of_input(request.workload.attributes, i), layouts[i + 1].strides.back()});
    }
  }

  void run_block(const StepContext& context, int64_t block, Range columns, float* scratch) const {
    const int64_t width = std::min(columns.size(), piece_floats);
    const int64_t height = piece_floats / round_up(width, kernels_.lanes);
    for (int64_t row = 0; row < rows_.rows(block); row += height) {
      for (int64_t column = columns.begin; column < columns.end; column += width) {
        const Piece piece{
            block,
            row,
            column,
            {std::min(height, rows_.rows(block) - row), std::min(width, columns.end - column)}};
        table_.empty() ? compute(context, piece, scratch) : look_up(context, piece);
      }
    }
  }

  /// The output is operand 0, and the inputs follow.
  [[nodiscard]] int64_t offset_of(std::size_t operand, const Piece& piece) const {
    const int64_t column_stride = operand == 0 ? 1 : inputs_[operand - 1].column_stride;
    return rows_.offset(operand, piece.block) + piece.row * rows_.stride(operand) +
           piece.column * column_stride;
  }

  void look_up(const StepContext& context, const Piece& piece) const {
    const std::uint8_t* table = table_.data();
    const int64_t step = inputs_[0].column_stride;
    const int64_t columns = piece.extent.columns;
    const std::uint8_t* input = byte_input(context, 0) + offset_of(1, piece);
    std::uint8_t* output = byte_output(context) + offset_of(0, piece);
    for (int64_t row = 0; row < piece.extent.rows; ++row) {
      const std::uint8_t* from = input + row * rows_.stride(1);
      std::uint8_t* to = output + row * rows_.stride(0);
#pragma GCC unroll 8
      for (int64_t column = 0; column < columns; ++column) to[column] = table[from[column * step]];
    }
  }

  void compute(const StepContext& context, const Piece& piece, float* scratch) const {
    const int64_t stride = round_up(piece.extent.columns, kernels_.lanes);
    ChainValues values;
    for (std::size_t i = 0; i < inputs_.size(); ++i, scratch += piece_floats) {
      const auto& [coding, column_stride] = inputs_[i];
      const bool repeats = column_stride == 0;
      if (!coding) {
        values[i] = {context.input(i) + offset_of(i + 1, piece), rows_.stride(i + 1), repeats};
        continue;
      }
      kernels_.dequantize(
          {byte_input(context, i) + offset_of(i + 1, piece), rows_.stride(i + 1), *coding},
          {scratch, stride}, {piece.extent.rows, repeats ? 1 : piece.extent.columns});
      values[i] = {scratch, stride, repeats};
    }
    const int64_t first = offset_of(0, piece);
    const kernels::Output results =
        output_coding_ ? kernels::Output{scratch, stride}
                       : kernels::Output{context.output() + first, rows_.stride(0)};
    run_piece(kernels_, program_, inputs_.size(), values, results, piece.extent,
              scratch + piece_floats);
    if (!output_coding_) return;
    kernels_.quantize({scratch, stride},
                      {byte_output(context) + first, rows_.stride(0), *output_coding_},
                      piece.extent);
  }

  const kernels::Kernels& kernels_;
  std::vector<Instruction> program_;
  std::vector<std::uint8_t> table_;
  std::vector<Source> inputs_;
  std::optional<Coding> output_coding_;
  RowBlocks rows_;
  Blocks columns_;
};

std::optional<Terms> terms(const Workload& workload) {
  return chain_implementation.terms(workload);
}

Schedule best_guess(const Workload& workload, const Machine& machine) {
  return chain_implementation.best_guess(workload, machine);
}

}  // namespace

const Implementation quantized_chain_implementation{terms, best_guess, nullptr,
                                                    build_step<QuantizedChainStep>};

}  // namespace keener::cpu
