// Convolution as a matrix product whose rows are the windows, read where they lie.
#include <algorithm>

#include "devices/cpu/bands.h"
#include "devices/cpu/tiling.h"

namespace keener::cpu {
namespace {

/// How the kernel gets at the input.
enum class Reading {
  /// No window reaches into the padding.
  in_place,
  /// It checks each tap, and skips padding. A tap must be long enough to pay for that.
  checked,
  /// A task copies its band of the input and surrounds it with zeros: one pass over data that every
  /// output channel then reuses.
  copied,
};

Reading reading_of(const Convolution& convolution) {
  const auto& [vertical, horizontal] = convolution.window;
  if (convolution.input.channel_stride != 1) return Reading::copied;
  if (stays_inside(convolution.window)) return Reading::in_place;
  // A copy for a dilated window is mostly pixels that lie between its taps.
  const bool is_dilated = vertical.dilation > 1 || horizontal.dilation > 1;
  const int64_t long_tap = is_dilated ? 16 : 64;
  return convolution.group_inputs() >= long_tap ? Reading::checked : Reading::copied;
}

/// The outputs for which `tap` lies inside the input.
Range outputs_with_tap(const WindowAxis& axis, int64_t tap) {
  const int64_t shift = axis.pad_begin - tap * axis.dilation;
  return {ceil_div(shift, axis.stride), ceil_div(shift + axis.input, axis.stride)};
}

class DirectPart {
 public:
  DirectPart(const Convolution& convolution, const BuildRequest& request)
      : kernels_(*request.machine.kernels),
        convolution_(flattened(convolution)),
        is_piped_(request.workload.inputs[0].is_piped),
        tiling_(tiling_of(request.schedule)),
        finisher_(convolution_finisher(request.workload)),
        whole_pixel_stride_(Images::of(request.workload.outputs[0].layout).pixel_stride),
        reading_(reading_of(convolution_)),
        bands_(convolution, request.schedule.block_rows),
        columns_(convolution_.group_outputs(), request.schedule.block_columns,
                 tiling_.panel_width) {
    tiling_.output_is_near = request.workload.outputs[0].is_piped;
    const Panels panels{convolution_.weights, tiling_.panel_width, kernels_.lanes};
    weights_ = request.weights.product(request.constants[weights_input], panels,
                                       request.schedule.algorithm);
    group_size_ = panels.matrix_size();
    weights_stay_cached_ = stays_cached(request.machine, group_size_ * convolution_.groups());
    lay_out_source();
    source_floats_ = source_floats();
  }

  [[nodiscard]] std::size_t scratch_bytes() const {
    const int64_t balanced =
        weights_.pairing ? weights_.pairing->scratch_floats(pixels_in(bands_[0])) : 0;
    return checked_multiply(source_floats_ + balanced, sizeof(float));
  }

  void run(const StepContext& context) const {
    const int64_t bands = bands_.count();
    const int64_t tasks_per_band = convolution_.groups() * columns_.count();
    context.team.share(bands * tasks_per_band, [&](Tasks& tasks) {
      int64_t ready_band = -1;
      kernels::Windows windows;
      while (const std::optional<int64_t> task = tasks.next()) {
        const int64_t index = *task / tasks_per_band;
        const Band band = bands_[index];
        kernels::Upcoming upcoming;
        if (index != ready_band) {
          const bool has_seen_weights = ready_band >= 0 && weights_stay_cached_;
          if (has_seen_weights && index + 1 < bands)
            upcoming = input_of(bands_[index + 1], context.input(0));
          windows = windows_of(band, context.input(0), context.scratch_of(tasks));
          ready_band = index;
        }
        const int64_t in_band = *task % tasks_per_band;
        multiply(context, band, windows, in_band / columns_.count(),
                 columns_[in_band % columns_.count()], upcoming);
      }
    });
  }

  void run_patch(const StepContext& context, const Patch& patch, float* scratch) const {
    const Images& output = convolution_.output;
    bands_.for_each_in(patch, [&](const Band& band) {
      const kernels::Windows windows = windows_of(band, context.input(0), scratch);
      // What follows in the image is most likely this thread's too.
      const Band next = output.height > 1
                            ? Band{band.image, band.lines.shifted(band.lines.size()), band.pixels}
                            : Band{band.image, band.lines, band.pixels.shifted(band.pixels.size())};
      const kernels::Upcoming upcoming = weights_stay_cached_ && !is_piped_
                                             ? input_of(next, context.input(0))
                                             : kernels::Upcoming();
      for (int64_t group = 0; group < convolution_.groups(); ++group) {
        multiply(
            context, band, windows, group,
            convolution_.groups() == 1 ? patch.channels : Range{0, convolution_.group_outputs()},
            upcoming);
      }
    });
  }

 private:
  static int64_t pixels_in(const Band& band) { return band.lines.size() * band.pixels.size(); }

  /// The scratch memory for the zeros or the copy. Balanced rows follow it.
  [[nodiscard]] int64_t source_floats() const {
    if (reading_ == Reading::in_place) return 0;
    if (reading_ == Reading::checked) return spread_stride(run_length_);
    const int64_t lines = reach_of(convolution_.window.vertical, bands_[0].lines).size();
    return spread_stride(checked_multiply(lines, source_.line_stride));
  }

  /// Fixes the strides of what the kernel reads, and the runs of adjacent floats in a window.
  void lay_out_source() {
    const auto& [vertical, horizontal] = convolution_.window;
    source_ = convolution_.input;
    if (reading_ == Reading::copied) {
      source_.pixel_stride = source_.channels;
      source_.line_stride =
          checked_multiply(reach_of(horizontal, bands_[0].pixels).size(), source_.channels);
    }
    const int64_t tap_stride = horizontal.dilation * source_.pixel_stride;
    const bool joins_taps =
        reading_ != Reading::checked && tap_stride == convolution_.group_inputs();
    const int64_t taps_per_run = joins_taps ? horizontal.kernel : 1;
    run_length_ = taps_per_run * convolution_.group_inputs();
    for (int64_t row = 0; row < vertical.kernel; ++row) {
      for (int64_t tap = 0; tap < horizontal.kernel; tap += taps_per_run) {
        run_offsets_.push_back(row * vertical.dilation * source_.line_stride + tap * tap_stride);
        if (reading_ != Reading::checked) continue;
        const Range lines = outputs_with_tap(vertical, row);
        const Range pixels = outputs_with_tap(horizontal, tap);
        run_reaches_.push_back({lines.begin, lines.end, pixels.begin, pixels.end});
      }
    }
  }

  /// The input that a band reads beyond what the one before it does, if that is one stretch.
  [[nodiscard]] kernels::Upcoming input_of(const Band& band, const float* data) const {
    const Images& input = convolution_.input;
    const auto& [vertical, horizontal] = convolution_.window;
    if (input.channel_stride != 1) return {};
    const int64_t line = std::clamp<int64_t>(
        reach_of(vertical, {0, band.lines.begin + 1}).end - vertical.stride, 0, input.height - 1);
    const int64_t pixel = std::min(band.pixels.begin * horizontal.stride, input.width - 1);
    const int64_t pixels =
        band.lines.size() * vertical.stride * band.pixels.size() * horizontal.stride;
    return {data + input.at(band.image, line, pixel), pixels * input.pixel_stride};
  }

  /// The band's windows, for the first group.
  kernels::Windows windows_of(const Band& band, const float* data, float* scratch) const {
    const auto& [vertical, horizontal] = convolution_.window;
    const kernels::Windows windows{.data = prepare(band, data, scratch),
                                   .pixel_stride = horizontal.stride * source_.pixel_stride,
                                   .line_length = band.pixels.size(),
                                   .line_stride = vertical.stride * source_.line_stride,
                                   .run_offsets = run_offsets_.data(),
                                   .run_count = std::ssize(run_offsets_),
                                   .run_length = run_length_,
                                   .borders = {run_reaches_.empty() ? nullptr : run_reaches_.data(),
                                               scratch, band.lines.begin, band.pixels.begin}};
    if (!weights_.pairing) return windows;
    return weights_.pairing->balance(windows, pixels_in(band), scratch + source_floats_);
  }

  /// Returns the corner of the band's first window.
  const float* prepare(const Band& band, const float* data, float* scratch) const {
    const Images& input = convolution_.input;
    const Range lines = reach_of(convolution_.window.vertical, band.lines);
    const Range pixels = reach_of(convolution_.window.horizontal, band.pixels);
    if (reading_ == Reading::checked) std::fill_n(scratch, run_length_, 0.0F);
    if (reading_ != Reading::copied) return data + input.at(band.image, lines.begin, pixels.begin);

    const int64_t channels = input.channels;
    const Range inside{std::max<int64_t>(pixels.begin, 0), std::min(pixels.end, input.width)};
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      float* target = scratch + (line - lines.begin) * source_.line_stride;
      if (line < 0 || line >= input.height || inside.size() <= 0) {
        std::fill_n(target, pixels.size() * channels, 0.0F);
        continue;
      }
      target = std::fill_n(target, (inside.begin - pixels.begin) * channels, 0.0F);
      copy_pixels(data + input.at(band.image, line, inside.begin), inside.size(), target);
      std::fill_n(target + inside.size() * channels, (pixels.end - inside.end) * channels, 0.0F);
    }
    return scratch;
  }

  void copy_pixels(const float* source, int64_t count, float* target) const {
    const Images& input = convolution_.input;
    if (input.channel_stride != 1) {
      kernels_.transpose({source, input.channel_stride}, {target, input.channels},
                         {input.channels, count});
    } else if (input.pixel_stride == input.channels) {
      std::copy_n(source, count * input.channels, target);
    } else {
      kernels_.map({}, {source, input.pixel_stride}, {}, {target, input.channels},
                   {count, input.channels});
    }
  }

  void multiply(const StepContext& context, const Band& band, kernels::Windows windows,
                int64_t group, Range columns, kernels::Upcoming upcoming) const {
    const Images& output = convolution_.output;
    windows.data += group * convolution_.group_inputs();
    const int64_t channel = group * convolution_.group_outputs() + columns.begin;
    const int64_t depth = convolution_.taps() * convolution_.group_inputs();
    // The kernel's tiles cross the ends of lines, if the output's rows stay evenly spaced there.
    const int64_t lines_at_once = output.lines_are_adjacent() ? band.lines.size() : 1;
    for (int64_t line = 0; line < band.lines.size(); line += lines_at_once) {
      const int64_t first = output.at(band.image, band.lines.begin + line, band.pixels.begin);
      windows.first = line * band.pixels.size();
      kernels_.multiply({
          .left = windows,
          .weights = weights_.panels.get() + group * group_size_ + columns.begin * depth,
          .output = {context.output() + first + channel, output.pixel_stride},
          .extent = {lines_at_once * band.pixels.size(), columns.size()},
          .finish = finisher_.at(context, first / whole_pixel_stride_, channel,
                                 output.pixel_stride / whole_pixel_stride_),
          .tiling = tiling_,
          .upcoming = line == 0 ? upcoming : kernels::Upcoming(),
          .column_balances = weights_.balances_from(columns.begin),
      });
    }
  }

  const kernels::Kernels& kernels_;
  Convolution convolution_;
  bool is_piped_;
  kernels::Tiling tiling_;
  Finisher finisher_;
  /// Of the workload's output, whose pixels number the residual's rows.
  int64_t whole_pixel_stride_;
  Reading reading_;
  Bands bands_;
  Blocks columns_;
  PackedWeights::Right weights_;
  int64_t group_size_ = 0;
  bool weights_stay_cached_ = false;
  Images source_;
  std::vector<int64_t> run_offsets_;
  std::vector<kernels::RunReach> run_reaches_;
  int64_t run_length_ = 0;
  int64_t source_floats_ = 0;
};

class DirectStep : public LinkStep {
 public:
  DirectStep(const std::vector<Convolution>& parts, const BuildRequest& request) {
    parts_.reserve(parts.size());
    for (const Convolution& part : parts) {
      scratch_bytes_ = std::max(scratch_bytes_, parts_.emplace_back(part, request).scratch_bytes());
    }
  }

  void run(const StepContext& context) const override {
    for (const DirectPart& part : parts_) part.run(context);
  }

  /// Only Conv is a link, and it has one part.
  void run_patch(const StepContext& context, const Patch& patch, float* scratch) const override {
    parts_.front().run_patch(context, patch, scratch);
  }

  [[nodiscard]] std::size_t scratch_bytes() const override { return scratch_bytes_; }

 private:
  std::vector<DirectPart> parts_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace

ProductSize direct_extents(const Convolution& convolution) {
  const Images output = flattened(convolution).output;
  return {.count = output.count * convolution.groups(),
          .rows = output.height * output.width,
          .columns = convolution.group_outputs(),
          .depth = convolution.taps() * convolution.group_inputs(),
          .row_unit = output.height > 1 ? output.width : 1};
}

Schedule guess_direct(const Convolution& convolution, const Machine& machine) {
  Schedule schedule = guess_product(machine, direct_extents(convolution));
  if (reading_of(convolution) == Reading::copied) {
    schedule.block_rows = std::max(schedule.block_rows, overlapping_pixels(convolution));
  }
  return schedule;
}

std::vector<Schedule> direct_schedules(const Convolution& convolution, const Machine& machine) {
  const Schedule guess = guess_direct(convolution, machine);
  if (convolution.groups() > 1) return with_each_tile(machine, guess);
  return with_each_tile_and_pairs(machine, guess, direct_extents(convolution));
}

std::unique_ptr<Step> build_direct(const std::vector<Convolution>& parts,
                                   const BuildRequest& request) {
  return std::make_unique<DirectStep>(parts, request);
}

}  // namespace keener::cpu
