// Between float32 and a narrower type, element by element: a Cast of float16, which such a model
// does to all its inputs and outputs; and QuantizeLinear and DequantizeLinear with one scale.
#include "devices/cpu/blocks.h"
#include "devices/cpu/byte_operands.h"
#include "devices/cpu/implementation.h"
#include "runtime/reference_step.h"

namespace keener::cpu {
namespace {

/// Both operands are dense in one order, so rows are only a way to count elements.
constexpr int64_t row_size = 64;

constexpr std::size_t scale_input = 1;
constexpr std::size_t zero_input = 2;

bool widens(const Workload& workload) { return workload.outputs[0].type == DataType::float32; }

DataType narrow_type(const Workload& workload) {
  return (widens(workload) ? workload.inputs : workload.outputs)[0].type;
}

bool has_kernel(const Workload& workload) {
  if (!widens(workload) && workload.inputs[0].type != DataType::float32) return false;
  if (workload.op == "Cast") return narrow_type(workload) == DataType::float16;
  const Operand& scale = workload.inputs[scale_input];
  return is_byte(narrow_type(workload)) && scale.type == DataType::float32 &&
         scale.layout.size() == 1 && workload.attributes.integer("precision", 0) == 0;
}

std::optional<Terms> terms(const Workload& workload) {
  if (!has_kernel(workload)) return std::nullopt;
  const Layout& input = workload.inputs[0].layout;
  Terms terms{.output_order = input.order()};
  if (!input.is_dense(terms.output_order)) {
    terms.relayout(0, Layout::dense(input.shape, terms.output_order));
  }
  return terms;
}

Schedule best_guess(const Workload& /*workload*/, const Machine& /*machine*/) {
  return guess_row_blocks(row_size);
}

class CastStep : public Step {
 public:
  explicit CastStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        widens_(widens(request.workload)),
        narrow_type_(narrow_type(request.workload)),
        blocks_(request.workload.outputs[0].layout.size(), request.schedule.block_rows * row_size,
                row_size) {}

  void run(const StepContext& context) const override {
    context.team.for_each(blocks_.count(), [&](int64_t task) {
      is_byte(narrow_type_) ? convert_bytes(context, blocks_[task])
                            : convert_halves(context, blocks_[task]);
    });
  }

 private:
  void convert_halves(const StepContext& context, Range block) const {
    if (widens_) {
      kernels_.from_halves(static_cast<const std::uint16_t*>(context.inputs[0]) + block.begin,
                           context.output() + block.begin, block.size());
    } else {
      kernels_.to_halves(context.input(0) + block.begin,
                         static_cast<std::uint16_t*>(context.outputs[0]) + block.begin,
                         block.size());
    }
  }

  void convert_bytes(const StepContext& context, Range block) const {
    Coding coding = coding_at(context, zero_input, narrow_type_);
    coding.scale = *context.input(scale_input);
    if (widens_) {
      kernels_.dequantize({byte_input(context, 0) + block.begin, 0, coding},
                          {context.output() + block.begin}, {1, block.size()});
    } else {
      kernels_.quantize({context.input(0) + block.begin},
                        {byte_output(context) + block.begin, 0, coding}, {1, block.size()});
    }
  }

  const kernels::Kernels& kernels_;
  bool widens_;
  DataType narrow_type_;
  Blocks blocks_;
};

std::unique_ptr<Step> build(const BuildRequest& request) {
  if (request.workload.op == "Cast" && request.machine.kernels->to_halves == nullptr) {
    return build_reference_step(request.workload);
  }
  return build_step<CastStep>(request);
}

}  // namespace

const Implementation cast_implementation{terms, best_guess, nullptr, build};

}  // namespace keener::cpu
