#include "devices/cpu/byte_windows.h"

#include <algorithm>

#include "devices/cpu/blocks.h"
#include "devices/cpu/byte_lines.h"
#include "devices/cpu/cell_weights.h"
#include "devices/cpu/link.h"
#include "devices/cpu/sums_finisher.h"

namespace keener::cpu {
namespace {

WindowAxis vertical_of(const Workload& workload) {
  const Workload floats = on_floats(workload);
  return implementation_of(floats).vertical_window(floats);
}

/// Where it has none, bytes stand for themselves.
Coding coding_or_plain(const std::optional<Coding>& coding, DataType type) {
  return coding.value_or(Coding{.is_signed = type == DataType::int8});
}

class ByteWindowsStep : public Step {
 public:
  explicit ByteWindowsStep(const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        input_(Images::of(request.workload.inputs[0].layout)),
        output_(Images::of(request.workload.outputs[0].layout)),
        vertical_(vertical_of(request.workload)),
        lines_(output_.height, request.schedule.block_rows),
        slices_(output_.channels, request.schedule.block_columns, kernels_.lanes),
        stride_(round_up(slices_.largest(), kernels_.lanes)),
        input_type_(request.workload.inputs[0].type),
        input_coding_(
            coding_or_plain(Codings::of_input(request.workload.attributes, 0), input_type_)),
        output_coding_(coding_or_plain(Codings::of_output(request.workload.attributes),
                                       request.workload.outputs[0].type)),
        gives_bytes_(is_byte(request.workload.outputs[0].type)) {
    Workload floats = on_floats(request.workload);
    for (Layout* layout : {&floats.inputs[0].layout, &floats.outputs[0].layout}) {
      *layout = with_pixel_stride(*layout, stride_);
    }
    std::vector<std::shared_ptr<Constant>> constants(floats.inputs.size());
    if (floats.op == "Conv") {
      constants[1] = centred_filters(request.weights, request.constants[1],
                                     request.constant(QuantizedInput::weight_zeros));
      finisher_.emplace(request.workload, order_with_innermost(floats.outputs[0].layout.rank(), 1),
                        kernels_);
    }
    windows_ = build_link({floats, request.schedule, request.machine, constants, request.weights});
  }

  [[nodiscard]] std::size_t scratch_bytes() const override {
    const int64_t lines = std::min(reach_of(vertical_, lines_[0]).size(), input_.height);
    return checked_multiply(checked_add(output_.width, lines * input_.width),
                            stride_ * int64_t{sizeof(float)});
  }
  [[nodiscard]] std::size_t table_bytes() const override { return windows_->table_bytes(); }

  void run(const StepContext& context) const override {
    context.team.share(output_.count * lines_.count() * slices_.count(), [&](Tasks& tasks) {
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t band = *task / slices_.count();
        run_band(context,
                 {band / lines_.count(), lines_[band % lines_.count()],
                  slices_[*task % slices_.count()]},
                 context.scratch_of(tasks));
      }
    });
  }

 private:
  void run_band(const StepContext& context, const Patch& band, float* scratch) const {
    const int64_t channels = band.channels.size();
    const Range reach = reach_of(vertical_, band.lines);
    const int64_t top = std::max<int64_t>(reach.begin, 0);
    const int64_t line_floats = input_.width * stride_;
    float* const results = scratch;
    float* const held = scratch + output_.width * stride_;
    const Coding coding =
        finisher_ ? coding_at(context, QuantizedInput::data_zero, input_type_) : input_coding_;

    int64_t next = top;
    for (int64_t line = band.lines.begin; line < band.lines.end; ++line) {
      // Just before their first use, so that they are still in the first cache.
      for (; next < std::min(reach_of(vertical_, {line, line + 1}).end, input_.height); ++next) {
        kernels_.dequantize(
            {byte_input(context, 0) + input_.at(band.image, next) + band.channels.begin,
             input_.pixel_stride, coding},
            {held + (next - top) * line_floats, stride_}, {input_.width, channels});
      }
      // Where the whole tensors would start, if they had these lines where they are.
      void* const input = held - (top * line_floats + band.channels.begin);
      void* const output = results - (line * output_.width * stride_ + band.channels.begin);
      windows_->run_patch({{&input, 1}, {&output, 1}, context.team},
                          {0, {line, line + 1}, band.channels}, nullptr);
      store_line(context, {results, stride_}, band, line);
    }
  }

  void store_line(const StepContext& context, kernels::Output results, const Patch& band,
                  int64_t line) const {
    const kernels::Extent extent{output_.width, band.channels.size()};
    const int64_t first = output_.at(band.image, line) + band.channels.begin;
    const kernels::Input floats{results.data, results.stride};
    if (finisher_) {
      finisher_->writer(context, SumsFinisher::Sums::floats)
          .finish(results, extent, (band.image * output_.height + line) * output_.width,
                  band.channels.begin);
    } else if (gives_bytes_) {
      kernels_.quantize(
          floats, {byte_output(context) + first, output_.pixel_stride, output_coding_}, extent);
    } else {
      kernels_.map({}, floats, {}, {context.output() + first, output_.pixel_stride}, extent);
    }
  }

  const kernels::Kernels& kernels_;
  Images input_;
  Images output_;
  WindowAxis vertical_;
  Blocks lines_;
  Blocks slices_;
  /// Between the pixels of the floats.
  int64_t stride_;
  DataType input_type_;
  /// For a pool.
  Coding input_coding_;
  Coding output_coding_;
  bool gives_bytes_;
  /// For a convolution.
  std::optional<SumsFinisher> finisher_;
  std::unique_ptr<const LinkStep> windows_;
};

Schedule guess_pool(const Workload& workload, const Machine& machine) {
  return picks_bytes(workload) ? with_byte_lines({}, workload)
                               : with_byte_bands({}, workload, machine);
}

std::unique_ptr<Step> build_pool(const BuildRequest& request) {
  return picks_bytes(request.workload) ? build_byte_max_pool(request) : build_byte_windows(request);
}

ProductSize pool_extents(const Workload& workload, Algorithm /*algorithm*/) {
  return byte_band_extents(workload);
}

std::optional<Terms> pool_terms(const Workload& workload) {
  return is_byte(workload.inputs[0].type) ? channels_last_terms(workload) : std::nullopt;
}

}  // namespace

Schedule with_byte_bands(Schedule schedule, const Workload& workload, const Machine& machine) {
  const Images input = Images::of(workload.inputs[0].layout);
  const Images output = Images::of(workload.outputs[0].layout);
  const WindowAxis vertical = vertical_of(workload);
  // The lines under one window fit the first cache, if the channels can be few enough for that.
  constexpr int64_t first_cache_floats = 6 << 10;
  const int64_t vectors =
      first_cache_floats / machine.lanes() / input.width / (vertical.kernel + 1);
  schedule.block_columns =
      std::min(std::max<int64_t>(vectors, 2) * machine.lanes(), output.channels);
  // Bands are as tall as the second cache allows, since neighbours both convert what they share.
  const int64_t lines =
      machine.second_cache_floats() / 4 / input.width / schedule.block_columns / vertical.stride;
  const int64_t columns = output.count * ceil_div(output.channels, schedule.block_columns);
  int64_t bands = ceil_div(output.height, std::max<int64_t>(lines, 1));
  if (columns < int64_t{4} * machine.threads) bands = round_up(bands, machine.threads);
  schedule.block_rows = ceil_div(output.height, bands);
  return schedule;
}

ProductSize byte_band_extents(const Workload& workload) {
  const Images output = Images::of(workload.outputs[0].layout);
  return {.count = output.count, .rows = output.height, .columns = output.channels};
}

Workload on_floats(const Workload& workload) {
  Workload floats{std::string(plain_op(workload.op)), workload.attributes, workload.inputs,
                  workload.outputs};
  floats.attributes.erase("activation");
  floats.inputs.resize(floats.op == "Conv" ? 2 : 1);
  for (Operand& input : floats.inputs) input.type = DataType::float32;
  floats.outputs[0].type = DataType::float32;
  return floats;
}

std::unique_ptr<Step> build_byte_windows(const BuildRequest& request) {
  return build_step<ByteWindowsStep>(request);
}

const Implementation byte_pool_implementation{pool_terms, guess_pool, nullptr, build_pool,
                                              pool_extents};

}  // namespace keener::cpu
