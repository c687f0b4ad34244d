// Both sides become words, less their zero points. Bytes would be twice as fast to multiply, but
// would need sums of every row and column to correct for those, and are not exact on every CPU.
#include "devices/cpu/computed_dots.h"

#include <algorithm>
#include <cstring>

#include "devices/cpu/blocks.h"
#include "devices/cpu/matrices.h"
#include "devices/cpu/sums_finisher.h"

namespace keener::cpu {
namespace {

using kernels::cell_bytes;
using Input = QuantizedInput;

class ComputedDotsStep : public Step {
 public:
  explicit ComputedDotsStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        geometry_(ProductGeometry::of(request.workload)),
        left_type_(request.workload.inputs[Input::data].type),
        right_type_(request.workload.inputs[Input::weights].type),
        tiling_(tiling_of(request.schedule)),
        finisher_(request.workload, row_major_order(request.workload.outputs[0].layout.rank()),
                  kernels_),
        rows_(geometry_.output.rows, request.schedule.block_rows),
        columns_(geometry_.output.columns, request.schedule.block_columns, tiling_.panel_width),
        cells_(ceil_div(depth(), 2)),
        row_cells_(round_up(cells_, kernels_.lanes)),
        most_rows_(std::max<int64_t>(tiles_at_once * tiling_.tile_rows, tiling_.panel_width)) {
    for (int64_t row = 0; row < most_rows_; ++row)
      row_offsets_.push_back(row * row_cells_ * cell_bytes);
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    const int64_t panels = checked_multiply(cells_, round_up(columns_.largest(), kernels_.lanes));
    return checked_multiply(most_rows_ * (tiling_.panel_width + row_cells_) + panels, cell_bytes);
  }

  void run(const StepContext& context) const override {
    // Rows change fastest, so that consecutive tasks share what one has packed.
    context.team.share(geometry_.count * columns_.count() * rows_.count(), [&](Tasks& tasks) {
      const Scratch scratch = carve(context.scratch_of(tasks));
      SumsFinisher::Writer writer = finisher_.writer(context);
      int64_t ready_block = -1;
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t block = *task / rows_.count();
        const int64_t matrix = block / columns_.count();
        const Range columns = columns_[block % columns_.count()];
        if (std::exchange(ready_block, block) != block) pack(context, matrix, columns, scratch);
        const Range rows = rows_[*task % rows_.count()];
        const Blocks chunks(rows.size(), tiles_at_once * tiling_.tile_rows, tiling_.tile_rows);
        for (int64_t chunk = 0; chunk < chunks.count(); ++chunk) {
          multiply(context, writer, {matrix, chunks[chunk].shifted(rows.begin), columns}, scratch);
        }
      }
    });
  }

 private:
  struct Scratch {
    float* sums;
    /// Some rows of the left side or, while packing, columns of the right.
    float* words;
    float* panels;
  };

  struct Part {
    int64_t matrix;
    Range rows;
    Range columns;
  };

  [[nodiscard]] int64_t depth() const { return geometry_.left.columns; }

  Scratch carve(float* memory) const {
    float* const words = memory + most_rows_ * tiling_.panel_width;
    return {memory, words, words + most_rows_ * row_cells_};
  }

  void for_each_panel(Range columns, const Scratch& scratch, const auto& visit) const {
    for (int64_t first = columns.begin; first < columns.end; first += tiling_.panel_width) {
      const Range panel{first, std::min(first + tiling_.panel_width, columns.end)};
      visit(panel, kernels::Output{scratch.panels + (first - columns.begin) * cells_,
                                   round_up(panel.size(), kernels_.lanes)});
    }
  }

  void widen(kernels::ByteInput bytes, int64_t rows, const Scratch& scratch) const {
    kernels_.to_words(bytes,
                      {reinterpret_cast<std::uint8_t*>(scratch.words), row_cells_ * cell_bytes},
                      {rows, depth()});
  }

  void pack(const StepContext& context, int64_t matrix, Range columns,
            const Scratch& scratch) const {
    const Matrices& right = geometry_.right;
    const Coding coding = coding_at(context, Input::weight_zeros, right_type_);
    for_each_panel(columns, scratch, [&](Range panel, kernels::Output cells) {
      const std::uint8_t* first =
          byte_input(context, Input::weights) + right.at(matrix, 0, panel.begin);
      if (right.column_stride == 1) {
        return kernels_.rows_to_word_cells({first, right.row_stride, coding},
                                           reinterpret_cast<std::uint32_t*>(cells.data),
                                           cells.stride, {depth(), panel.size()});
      }
      widen({first, right.column_stride, coding}, panel.size(), scratch);
      for (int64_t column = 0; depth() % 2 == 1 && column < panel.size(); ++column) {
        std::memset(reinterpret_cast<std::int16_t*>(scratch.words + column * row_cells_) + depth(),
                    0, sizeof(std::int16_t));
      }
      kernels_.transpose({scratch.words, row_cells_}, cells, {panel.size(), cells_});
    });
  }

  void multiply(const StepContext& context, SumsFinisher::Writer& writer, const Part& part,
                const Scratch& scratch) const {
    constexpr int64_t from_the_start = 0;
    const Matrices& left = geometry_.left;
    widen({byte_input(context, Input::data) + left.at(part.matrix, part.rows.begin),
           left.row_stride, coding_at(context, Input::data_zero, left_type_)},
          part.rows.size(), scratch);
    for_each_panel(part.columns, scratch, [&](Range panel, kernels::Output cells) {
      kernels_.dots->words({.inputs = reinterpret_cast<const std::uint8_t*>(scratch.words),
                            .row_offsets = row_offsets_.data(),
                            .rows = part.rows.size(),
                            .run_offsets = &from_the_start,
                            .run_count = 1,
                            .run_cells = cells_,
                            .vectors = static_cast<int>(cells.stride / kernels_.lanes),
                            .weights = reinterpret_cast<const std::uint32_t*>(cells.data),
                            .start = kernels::no_sums,
                            .sums = reinterpret_cast<std::uint32_t*>(scratch.sums),
                            .sums_stride = cells.stride,
                            .tile_rows = tiling_.tile_rows});
      writer.finish({scratch.sums, cells.stride}, {part.rows.size(), panel.size()},
                    part.matrix * geometry_.output.rows + part.rows.begin, panel.begin);
    });
  }

  const kernels::Kernels& kernels_;
  ProductGeometry geometry_;
  DataType left_type_;
  DataType right_type_;
  kernels::Tiling tiling_;
  SumsFinisher finisher_;
  Blocks rows_;
  Blocks columns_;
  /// Of the depth, and of a row of words.
  int64_t cells_;
  int64_t row_cells_;
  int64_t most_rows_;
  std::vector<int64_t> row_offsets_;
};

}  // namespace

bool suits_computed_dots(const Workload& workload) {
  // Activations may all be large, and then a sum that wraps is no rare accident.
  const bool may_wrap =
      workload.has(Input::scales) && workload.inputs[Input::data].shape().back() > longest_safe_sum;
  return !may_wrap && (!workload.has(Input::weight_zeros) ||
                       workload.inputs[Input::weight_zeros].layout.size() == 1);
}

Schedule guess_computed_dots(const Workload& workload, const Machine& machine) {
  Schedule schedule = matmul_implementation.best_guess(workload, machine);
  schedule.block_depth = 0;
  schedule.prefetch = false;
  return schedule;
}

std::unique_ptr<Step> build_computed_dots(const BuildRequest& request) {
  return build_step<ComputedDotsStep>(request);
}

}  // namespace keener::cpu
