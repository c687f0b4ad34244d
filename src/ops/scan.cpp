// Operators that go through a tensor in sequence.

#include <array>

#include "ops/axes.h"
#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"

namespace keener {
namespace {

Results infer_cumulative(const ShapeQuery& query) {
  require_type(query[0], Types::numbers);
  require_one_element(query[1], "the axis");
  if (const auto axis = integers_in(query[1])) normalize_axis(axis->front(), query[0].rank());
  return single_like(query[0]);
}

template <typename Wide, typename Step>
void accumulate(const Call& call, int64_t axis, Wide start, const Step& combine) {
  const auto [outer, size, inner] = AroundAxis::of(call[0].shape(), axis);
  const bool exclusive = call.attributes.flag("exclusive");
  const bool reverse = call.attributes.flag("reverse");
  std::vector<Wide> values = widen<Wide>(call[0]);
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t lane = 0; lane < inner; ++lane) {
      Wide sum = start;
      for (int64_t step = 0; step < size; ++step) {
        Wide& value = values[(block * size + (reverse ? size - 1 - step : step)) * inner + lane];
        const Wide before = std::exchange(sum, combine(sum, value));
        value = exclusive ? before : sum;
      }
    }
  }
  narrow(values, call.outputs[0]);
}

template <int start, const auto& combine>
void compute_cumulative(const Call& call) {
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) {
    accumulate<Wide>(call, widen<int64_t>(call[1])[0], start, combine);
  });
}

Results infer_log_cumulative(const ShapeQuery& query) {
  require_type(query[0], Types::floats);
  normalize_axis(query.attributes.integer("axis", 0), query[0].rank());
  return single_like(query[0]);
}

void compute_log_cumulative(const Call& call) {
  accumulate(call, call.attributes.integer("axis", 0), wide_lowest<double>, log_add_exp);
}

constexpr Operator cumulative(std::string_view name, void (*compute)(const Call&)) {
  return {.name = name,
          .min_inputs = 2,
          .max_inputs = 2,
          .attributes = "exclusive reverse",
          .infer = infer_cumulative,
          .compute = compute};
}

constexpr auto scan_family = std::to_array<Operator>({
    cumulative("CumSum", compute_cumulative<0, wide_add>),
    cumulative("CumProd", compute_cumulative<1, wide_multiply>),
    {.name = "LogCumSumExp",
     .attributes = "axis",
     .infer = infer_log_cumulative,
     .compute = compute_log_cumulative},
});

}  // namespace

Family scan_operators() { return scan_family; }

}  // namespace keener
