// Softmax, along whichever axis is or can be made the innermost.
#include <algorithm>
#include <array>

#include "devices/cpu/blocks.h"
#include "devices/cpu/implementation.h"
#include "ops/axes.h"

namespace keener::cpu {
namespace {

int64_t axis_of(const Workload& workload) {
  return normalize_axis(workload.attributes.integer("axis", -1),
                        std::ssize(workload.inputs[0].shape()));
}

int64_t row_size(const Workload& workload) { return workload.inputs[0].shape()[axis_of(workload)]; }

std::optional<Terms> terms(const Workload& workload) {
  const Layout& input = workload.inputs[0].layout;
  const int64_t axis = axis_of(workload);
  Terms terms{.output_order = input.order(), .spaced_rows = true};
  std::erase(terms.output_order, axis);
  terms.output_order.push_back(axis);
  if (!input.is_contiguous_along(axis)) {
    terms.relayout(0, Layout::dense(input.shape, terms.output_order));
  }
  return terms;
}

Schedule best_guess(const Workload& workload, const Machine& /*machine*/) {
  return guess_row_blocks(row_size(workload));
}

class SoftmaxStep : public Step {
 public:
  explicit SoftmaxStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        row_size_(row_size(request.workload)),
        rows_(
            std::array{without_axis(request.workload.outputs[0].layout, axis_of(request.workload)),
                       without_axis(request.workload.inputs[0].layout, axis_of(request.workload))},
            request.schedule.block_rows, kernels_.lanes) {}

  void run(const StepContext& context) const override {
    context.team.for_each(rows_.count(), [&](int64_t block) {
      kernels_.softmax({.input = {context.input(0) + rows_.offset(1, block), rows_.stride(1)},
                        .output = {context.output() + rows_.offset(0, block), rows_.stride(0)},
                        .extent = {rows_.rows(block), row_size_}});
    });
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t row_size_;
  RowBlocks rows_;
};

}  // namespace

const Implementation softmax_implementation{terms, best_guess, nullptr, build_step<SoftmaxStep>};

}  // namespace keener::cpu
