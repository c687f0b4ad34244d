// LayerNormalization, and with it the instance and group norms that readers express by it.
#include <array>

#include "devices/cpu/blocks.h"
#include "devices/cpu/implementation.h"
#include "ops/axes.h"

namespace keener::cpu {
namespace {

enum Input : std::size_t { data_input, scale_input, bias_input };

int64_t first_axis(const Workload& workload) {
  return normalize_axis(workload.attributes.integer("axis", -1),
                        std::ssize(workload.inputs[data_input].shape()));
}

/// The layout of one row.
Layout row_of(const Workload& workload) {
  const Layout& input = workload.inputs[data_input].layout;
  const int64_t axis = first_axis(workload);
  return {{input.shape.begin() + axis, input.shape.end()},
          {input.strides.begin() + axis, input.strides.end()}};
}

std::optional<Terms> terms(const Workload& workload) {
  const Shape& shape = workload.inputs[data_input].shape();
  const Layout row = row_of(workload);
  Terms terms{.output_order = row_major_order(shape.size()), .spaced_rows = row.rank() == 1};
  if (!row.is_dense()) terms.relayout(data_input, Layout::dense(shape));

  Shape one_row(shape.size() - row.rank(), 1);
  one_row.insert(one_row.end(), row.shape.begin(), row.shape.end());
  for (const Input input : {scale_input, bias_input}) {
    if (!workload.has(input)) continue;
    const Layout& layout = workload.inputs[input].layout;
    if (broadcast_shapes(to_dims(layout.shape), to_dims(one_row)) != to_dims(one_row)) {
      return std::nullopt;  // It differs from row to row.
    }
    if (!layout.broadcast_to(one_row).is_dense()) terms.relayout(input, Layout::dense(one_row));
  }
  return terms;
}

Schedule best_guess(const Workload& workload, const Machine& /*machine*/) {
  return guess_row_blocks(row_of(workload).size());
}

RowBlocks rows_of(const Workload& workload, const Schedule& schedule) {
  const std::size_t axes = first_axis(workload);
  return {std::array{axes_between(workload.outputs[0].layout, 0, axes),
                     axes_between(workload.inputs[data_input].layout, 0, axes)},
          schedule.block_rows};
}

class LayerNormStep : public Step {
 public:
  explicit LayerNormStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        row_size_(row_of(request.workload).size()),
        epsilon_(request.workload.attributes.real("epsilon", 1e-5F)),
        rows_(rows_of(request.workload, request.schedule)) {}

  void run(const StepContext& context) const override {
    context.team.for_each(rows_.count(), [&](int64_t block) {
      kernels_.layer_norm(
          {.input = {context.input(data_input) + rows_.offset(1, block), rows_.stride(1)},
           .output = {context.output() + rows_.offset(0, block), rows_.stride(0)},
           .extent = {rows_.rows(block), row_size_},
           .scale = context.input(scale_input),
           .bias = context.input(bias_input),
           .epsilon = epsilon_});
    });
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t row_size_;
  float epsilon_;
  RowBlocks rows_;
};

}  // namespace

const Implementation layer_norm_implementation{terms, best_guess, nullptr,
                                               build_step<LayerNormStep>};

}  // namespace keener::cpu
