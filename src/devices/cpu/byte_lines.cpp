#include "devices/cpu/byte_lines.h"

#include <algorithm>

#include "devices/cpu/blocks.h"
#include "devices/cpu/cell_weights.h"
#include "devices/cpu/sums_finisher.h"

namespace keener::cpu {
namespace {

/// Half of a first cache, beside the lines that they come from.
constexpr int64_t sums_at_once = 4096;

class ByteLinesStep : public Step {
 public:
  ByteLinesStep(const BuildRequest& request, const Window& window)
      : kernels_(*request.machine.kernels),
        type_(request.workload.inputs[0].type),
        output_(Images::of(request.workload.outputs[0].layout)),
        input_(Images::of(request.workload.inputs[0].layout)),
        window_(window),
        lines_(output_.count * output_.height, request.schedule.block_rows),
        slices_(output_.channels, request.schedule.block_columns, kernels_.lanes) {}

  void run(const StepContext& context) const final {
    context.team.share(lines_.count() * slices_.count(),
                       [&](Tasks& tasks) { work(context, tasks); });
  }

 protected:
  virtual void work(const StepContext& context, Tasks& tasks) const = 0;

  /// Visits the lines, which count through the batch, and the channels of each task that is left.
  void for_each_line(Tasks& tasks, const auto& visit) const {
    while (const std::optional<int64_t> task = tasks.next()) {
      const Range lines = lines_[*task / slices_.count()];
      const Range channels = slices_[*task % slices_.count()];
      for (int64_t index = lines.begin; index < lines.end; ++index) visit(index, channels);
    }
  }

  [[nodiscard]] kernels::ByteLine line_of(const StepContext& context, const Coding& coding,
                                          int64_t index, Range channels) const {
    const int64_t first = input_.at(index / output_.height, 0) + channels.begin;
    return {.input = {byte_input(context, 0) + first, input_.pixel_stride, coding},
            .height = input_.height,
            .width = input_.width,
            .line_stride = input_.line_stride,
            .vertical = slide_of(window_.vertical),
            .horizontal = slide_of(window_.horizontal),
            .line = index % output_.height,
            .extent = {output_.width, channels.size()}};
  }

  const kernels::Kernels& kernels_;
  DataType type_;
  Images output_;

 private:
  Images input_;
  Window window_;
  Blocks lines_;
  Blocks slices_;
};

class ByteMaxPoolStep : public ByteLinesStep {
 public:
  using ByteLinesStep::ByteLinesStep;

 private:
  void work(const StepContext& context, Tasks& tasks) const override {
    for_each_line(tasks, [&](int64_t index, Range channels) {
      const int64_t first = output_.at(index / output_.height, index % output_.height);
      kernels_.max_pool_bytes(
          line_of(context, {.is_signed = type_ == DataType::int8}, index, channels),
          {byte_output(context) + first + channels.begin, output_.pixel_stride});
    });
  }
};

class DepthwiseDotsStep : public ByteLinesStep {
 public:
  DepthwiseDotsStep(const BuildRequest& request, const Window& window,
                    std::shared_ptr<const std::uint32_t> weights)
      : ByteLinesStep(request, window),
        weights_(std::move(weights)),
        finisher_(request.workload,
                  order_with_innermost(request.workload.outputs[0].layout.rank(), 1), kernels_),
        tap_stride_(round_up(output_.channels, kernels_.lanes)),
        // Whole cache lines of the input and the output.
        piece_(std::min(round_up(std::max<int64_t>(sums_at_once / output_.width, 1), cache_line),
                        tap_stride_)) {}

  [[nodiscard]] std::size_t scratch_bytes() const override {
    return checked_multiply(output_.width, piece_ * kernels::cell_bytes);
  }

 private:
  void work(const StepContext& context, Tasks& tasks) const override {
    float* const scratch = context.scratch_of(tasks);
    const Coding coding = coding_at(context, QuantizedInput::data_zero, type_);
    SumsFinisher::Writer writer = finisher_.writer(context);
    for_each_line(tasks, [&](int64_t index, Range channels) {
      for (int64_t first = channels.begin; first < channels.end; first += piece_) {
        const Range piece{first, std::min(first + piece_, channels.end)};
        kernels_.dots->depthwise({.geometry = line_of(context, coding, index, piece),
                                  .weights = weights_.get() + first,
                                  .tap_stride = tap_stride_,
                                  .sums = reinterpret_cast<std::uint32_t*>(scratch),
                                  .sums_stride = piece_});
        writer.finish({scratch, piece_}, {output_.width, piece.size()}, index * output_.width,
                      first);
      }
    });
  }

  std::shared_ptr<const std::uint32_t> weights_;
  SumsFinisher finisher_;
  int64_t tap_stride_;
  /// The channels whose sums are finished together.
  int64_t piece_;
};

}  // namespace

bool suits_depthwise_dots(const Convolution& convolution, const Machine& machine) {
  const auto& [vertical, horizontal] = convolution.window;
  return machine.kernels->dots->depthwise != nullptr && convolution.group_inputs() == 1 &&
         kernels::suits_depthwise_dots(slide_of(vertical), slide_of(horizontal));
}

bool picks_bytes(const Workload& pool) {
  return pool.op == "MaxPool" && pool.inputs[0].type == pool.outputs[0].type &&
         Codings::of_input(pool.attributes, 0) == Codings::of_output(pool.attributes) &&
         Codings::of_output(pool.attributes).value_or(Coding()).scale > 0;
}

Schedule with_byte_lines(Schedule schedule, const Workload& workload) {
  const Images output = Images::of(workload.outputs[0].layout);
  schedule.block_rows =
      std::min(guess_row_blocks(output.width * output.channels).block_rows, output.height);
  schedule.block_columns = output.channels;
  return schedule;
}

std::unique_ptr<Step> build_depthwise_dots(const BuildRequest& request) {
  const Convolution convolution = convolution_of(request.workload);
  if (!suits_depthwise_dots(convolution, request.machine)) return nullptr;
  auto weights = depthwise_cells(request.weights, request.constants[weights_input],
                                 request.constant(QuantizedInput::weight_zeros),
                                 {convolution.weights, 0, request.machine.lanes()});
  if (!weights) return nullptr;
  return std::make_unique<DepthwiseDotsStep>(request, convolution.window, std::move(weights));
}

std::unique_ptr<Step> build_byte_max_pool(const BuildRequest& request) {
  return std::make_unique<ByteMaxPoolStep>(request, pool_window(request.workload));
}

}  // namespace keener::cpu
