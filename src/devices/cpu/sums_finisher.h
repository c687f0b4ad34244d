// What becomes of a narrow product's sums: scales, bias, residual, activation and output.
#pragma once

#include <algorithm>
#include <cmath>

#include "devices/cpu/byte_operands.h"
#include "devices/cpu/epilogue.h"
#include "kernels/kernels.h"
#include "ops/quantized_linear.h"

namespace keener::cpu {

/// Tiles whose sums are finished together. They then take at most 14 KiB of the first cache.
inline constexpr int64_t tiles_at_once = 8;

/// For a workload whose output is evenly spaced rows in `output_order`.
class SumsFinisher {
 public:
  SumsFinisher(const Workload& workload, const AxisOrder& output_order,
               const kernels::Kernels& kernels)
      : kernels_(kernels),
        floats_(workload, output_order),
        rounding_(read_rounding(workload.attributes)),
        residual_coding_(Codings::of_input(workload.attributes, Epilogue::residual_input)),
        output_coding_(Codings::of_output(workload.attributes)),
        gives_integers_(workload.outputs[0].type == DataType::int32),
        output_stride_(workload.outputs[0].layout.row_stride(output_order).value_or(0)),
        columns_(workload.outputs[0].shape()[output_order.back()]) {}

  /// One thread's use of it in one run. A shallow product finishes sums so often that putting the
  /// whole problem together each time took a tenth of its time.
  class Writer {
   public:
    /// They go to the output from this row and column on.
    void finish(kernels::Output sums, kernels::Extent extent, int64_t row, int64_t column) {
      const auto move = [](auto*& place, auto* start, int64_t offset) {
        if (start != nullptr) place = start + offset;
      };
      const int64_t in_output = row * finisher_.output_stride_ + column;
      const int64_t in_residual = row * finisher_.floats_.residual_stride() + column;
      move(problem_.output.data, origin_.output.data, in_output);
      move(problem_.byte_output.data, origin_.byte_output.data, in_output);
      move(problem_.finish.residual.data, origin_.finish.residual.data, in_residual);
      move(problem_.byte_residual.data, origin_.byte_residual.data, in_residual);
      move(problem_.scales, origin_.scales, column);
      move(problem_.finish.bias, origin_.finish.bias, column);
      problem_.sums = sums;
      problem_.extent = extent;
      if (finisher_.gives_integers_) {
        finisher_.kernels_.map({}, {sums.data, sums.stride}, {}, problem_.output, extent);
      } else {
        finisher_.kernels_.finish_sums(problem_);
      }
    }

   private:
    friend SumsFinisher;
    Writer(const SumsFinisher& finisher, const kernels::SumsFinish& origin)
        : finisher_(finisher), origin_(origin), problem_(origin) {}

    const SumsFinisher& finisher_;
    kernels::SumsFinish origin_;
    kernels::SumsFinish problem_;
  };

  enum class Sums { integers, floats };

  [[nodiscard]] Writer writer(const StepContext& context, Sums sums = Sums::integers) const {
    kernels::SumsFinish origin{.are_floats = sums == Sums::floats,
                               .scales = context.input(QuantizedInput::scales),
                               .rounding = rounding_ ? &*rounding_ : nullptr};
    if (output_coding_) {
      origin.byte_output = {byte_output(context), output_stride_, *output_coding_};
    } else {
      origin.output = {context.output(), output_stride_};
    }
    if (residual_coding_) {
      origin.finish = floats_.without_residual(context, 0);
      origin.byte_residual = {byte_input(context, Epilogue::residual_input),
                              floats_.residual_stride(), *residual_coding_};
    } else {
      origin.finish = floats_.at(context, 0, 0);
    }
    origin.fits_integers = output_coding_ && fits_integers(origin);
    return {*this, origin};
  }

 private:
  /// Each of the three terms is held to a quarter of the range.
  [[nodiscard]] bool fits_integers(const kernels::SumsFinish& problem) const {
    constexpr float quarter = 0x1p29F;
    const auto are_within = [&](const float* list, float bound) {
      float most = 0;
      float least = 0;
      kernels_.reduce_rows(kernels::Reduction::maximum, {list}, {&most}, {1, columns_}, 1);
      kernels_.reduce_rows(kernels::Reduction::minimum, {list}, {&least}, {1, columns_}, 1);
      return most <= bound && least >= -bound;
    };
    if (problem.are_floats || problem.scales == nullptr ||
        problem.finish.residual.data != nullptr ||
        !(std::abs(problem.byte_residual.coding.scale) * UINT8_MAX <= quarter)) {
      return false;
    }
    if (rounding_) {
      return std::max(std::abs(rounding_->low), std::abs(rounding_->high)) *
                 std::abs(rounding_->factor) <=
             quarter;
    }
    return are_within(problem.scales, quarter / 0x1p31F) &&
           (problem.finish.bias == nullptr || are_within(problem.finish.bias, quarter));
  }

  const kernels::Kernels& kernels_;
  Finisher floats_;
  std::optional<Rounding> rounding_;
  std::optional<Coding> residual_coding_;
  std::optional<Coding> output_coding_;
  bool gives_integers_;
  int64_t output_stride_;
  int64_t columns_;
};

}  // namespace keener::cpu
