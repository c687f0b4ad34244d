// Chain: an element-wise program, run one instruction at a time over pieces so small that the
// intermediate results stay in the first cache.
#include "devices/cpu/chain.h"

#include <algorithm>

#include "devices/cpu/image.h"
#include "devices/cpu/implementation.h"
#include "devices/cpu/link.h"

namespace keener::cpu {
namespace {

Terms terms_in_order(const Workload& workload, AxisOrder output) {
  const Shape& shape = workload.outputs[0].shape();
  Terms terms{.output_order = std::move(output), .spaced_rows = true};
  const AxisOrder& order = terms.output_order;
  const auto inner =
      std::find_if(order.rbegin(), order.rend(), [&](int64_t axis) { return shape[axis] > 1; });
  if (inner == order.rend()) return terms;

  for (std::size_t i = 0; i < workload.inputs.size(); ++i) {
    const Layout& input = workload.inputs[i].layout;
    const int64_t stride = input.broadcast_to(shape).strides[*inner];
    if (stride == 0 || stride == 1) continue;
    Shape own = input.shape;
    own.insert(own.begin(), shape.size() - own.size(), 1);
    terms.relayout(i, Layout::dense(own, order));
  }
  return terms;
}

std::optional<Terms> terms(const Workload& workload) {
  return terms_in_order(workload, elementwise_order(workload));
}

std::optional<Terms> link_terms(const Workload& workload) {
  const Shape& shape = workload.outputs[0].shape();
  const auto is_broadcast_pipe = [&](const Operand& input) {
    return input.is_piped && input.shape() != shape;
  };
  // A link goes by pixels, and with few channels its vectors would be mostly empty.
  constexpr int64_t fewest_channels = 8;
  if (shape[1] < fewest_channels || std::ranges::any_of(workload.inputs, is_broadcast_pipe))
    return std::nullopt;
  return terms_in_order(workload, order_with_innermost(shape.size(), 1));
}

WindowAxis vertical_window(const Workload& /*workload*/) { return {}; }

/// The output and then the inputs. Empty unless they are images.
std::vector<Images> as_images(const Workload& workload) {
  const Layout& output = workload.outputs[0].layout;
  if (output.rank() != 4) return {};
  std::vector<Images> images{Images::of(output)};
  for (const Operand& input : workload.inputs)
    images.push_back(Images::of(input.layout.broadcast_to(output.shape)));
  return images;
}

Schedule best_guess(const Workload& workload, const Machine& /*machine*/) {
  const int64_t columns = as_rows(workload)[0].shape.back();
  Schedule schedule = guess_row_blocks(columns);
  schedule.block_columns = std::min(columns, guess_row_blocks(1).block_rows);
  return schedule;
}

class ChainStep : public LinkStep {
 public:
  explicit ChainStep(const BuildRequest& request) : ChainStep(request, as_rows(request.workload)) {}

  [[nodiscard]] std::size_t scratch_bytes() const override {
    return program_.size() * piece_floats * sizeof(float);
  }

  void run(const StepContext& context) const override {
    context.team.share(rows_.count() * columns_.count(), [&](Tasks& tasks) {
      while (const std::optional<int64_t> task = tasks.next()) {
        run_block(context, *task / columns_.count(), columns_[*task % columns_.count()],
                  context.scratch_of(tasks));
      }
    });
  }

  void run_patch(const StepContext& context, const Patch& patch, float* scratch) const override {
    const int64_t lines =
        std::ranges::all_of(images_, &Images::lines_are_adjacent) ? patch.lines.size() : 1;
    for (int64_t line = patch.lines.begin; line < patch.lines.end; line += lines) {
      const auto start = [&](const Images& images) {
        return images.at(patch.image, line) + patch.channels.begin * images.channel_stride;
      };
      ChainValues inputs;
      for (std::size_t i = 0; i < column_strides_.size(); ++i) {
        const Images& input = images_[i + 1];
        inputs[i] = {context.input(i) + start(input), input.pixel_stride,
                     input.channel_stride == 0};
      }
      const Images& output = images_[0];
      run_rows(inputs, {context.output() + start(output), output.pixel_stride},
               {lines * output.width, patch.channels.size()}, scratch);
    }
  }

 private:
  ChainStep(const BuildRequest& request, const std::vector<Layout>& layouts)
      : kernels_(*request.machine.kernels),
        program_(read_program(request.workload.attributes)),
        images_(as_images(request.workload)),
        rows_(row_starts(layouts), request.schedule.block_rows),
        columns_(layouts[0].shape.back(), request.schedule.block_columns, kernels_.lanes) {
    for (const Layout& input : std::span(layouts).subspan(1)) {
      column_strides_.push_back(input.strides.back());
    }
  }

  void run_block(const StepContext& context, int64_t block, Range columns, float* scratch) const {
    ChainValues inputs;
    for (std::size_t i = 0; i < column_strides_.size(); ++i) {
      inputs[i] = {
          context.input(i) + rows_.offset(i + 1, block) + columns.begin * column_strides_[i],
          rows_.stride(i + 1), column_strides_[i] == 0};
    }
    run_rows(inputs, {context.output() + rows_.offset(0, block) + columns.begin, rows_.stride(0)},
             {rows_.rows(block), columns.size()}, scratch);
  }

  void run_rows(const ChainValues& inputs, kernels::Output output, kernels::Extent extent,
                float* scratch) const {
    // One instruction has no intermediate results.
    const bool is_single = program_.size() == 1;
    const int64_t columns = is_single ? extent.columns : std::min(extent.columns, piece_floats);
    const int64_t rows = is_single ? extent.rows : piece_floats / round_up(columns, kernels_.lanes);
    ChainValues values;
    for (int64_t row = 0; row < extent.rows; row += rows) {
      for (int64_t column = 0; column < extent.columns; column += columns) {
        for (std::size_t i = 0; i < column_strides_.size(); ++i) {
          values[i] = inputs[i];
          values[i].data += row * inputs[i].stride + (inputs[i].repeats ? 0 : column);
        }
        run_piece(kernels_, program_, column_strides_.size(), values,
                  {output.data + row * output.stride + column, output.stride},
                  {std::min(rows, extent.rows - row), std::min(columns, extent.columns - column)},
                  scratch);
      }
    }
  }

  const kernels::Kernels& kernels_;
  std::vector<Instruction> program_;
  std::vector<Images> images_;
  RowBlocks rows_;
  Blocks columns_;
  std::vector<int64_t> column_strides_;
};

}  // namespace

std::vector<Layout> as_rows(const Workload& workload) {
  std::vector<Layout> layouts{workload.outputs[0].layout};
  for (const Operand& input : workload.inputs) {
    layouts.push_back(input.layout.broadcast_to(layouts[0].shape));
  }
  layouts = coalesce(layouts);
  if (layouts[0].strides.back() != 1) {
    // A part of a concatenation that is one element wide.
    for (Layout& layout : layouts) {
      layout.shape.push_back(1);
      layout.strides.push_back(1);
    }
  }
  return layouts;
}

std::vector<Layout> row_starts(std::vector<Layout> layouts) {
  for (Layout& layout : layouts) layout = axes_between(layout, 0, layout.rank() - 1);
  return layouts;
}

const Implementation chain_implementation{.terms = terms,
                                          .best_guess = best_guess,
                                          .build = build_step<ChainStep>,
                                          .link_terms = link_terms,
                                          .vertical_window = vertical_window};

}  // namespace keener::cpu
