// Col2Im: the inverse of cutting an image into windows. Where those overlap, they add up.

#include <array>

#include "ops/elements.h"
#include "ops/families.h"
#include "ops/rules.h"
#include "ops/taps.h"

namespace keener {
namespace {

Results infer_col2im(const ShapeQuery& query) {
  require_type(query[0], Types::numbers);
  require_rank(query[0], 3, "the input");
  const std::optional<Dims> image = sizes_in(query[1]);
  const std::optional<Dims> block = sizes_in(query[2]);
  if (!image || !block) return unknown_results();
  if (image->empty() || image->size() != block->size())
    reject("the image and the block differ in rank");
  const Dims windows = window_output(query.attributes, *image, *block);
  const Dim channels = floor_div(query[0].shape[1], product(*block));
  require_shape(query[0], {Dim::unknown(), channels * product(*block), product(windows)},
                "the input");
  Dims shape{query[0].shape[0], channels};
  shape.insert(shape.end(), image->begin(), image->end());
  return single(query[0].type, std::move(shape));
}

void compute_col2im(const Call& call) {
  const Integers image = widen<int64_t>(call[1]);
  const Integers block = widen<int64_t>(call[2]);
  const int64_t pixels = element_count(image);
  const int64_t taps = element_count(block);
  const int64_t windows = call[0].shape()[2];
  with_wide_type(call[0].type(), [&]<typename Wide>(Wide) {
    const std::vector<Wide> columns = widen<Wide>(call[0]);
    std::vector<Wide> sums(call.outputs[0].size());
    for_each_tap(resolve_window(call.attributes, image, block), Direction::forward,
                 [&](int64_t tap, std::span<const Contact> contacts) {
                   for (int64_t plane = 0; plane * pixels < std::ssize(sums); ++plane) {
                     for (const Contact& at : contacts) {
                       Wide& sum = sums[plane * pixels + at.input];
                       sum = wide_add(sum, columns[(plane * taps + tap) * windows + at.output]);
                     }
                   }
                 });
    narrow(sums, call.outputs[0]);
  });
}

constexpr auto windows_to_image_family = std::to_array<Operator>({
    {.name = "Col2Im",
     .min_inputs = 3,
     .max_inputs = 3,
     .attributes = "dilations pads strides",
     .parameters = {1, 2},
     .infer = infer_col2im,
     .compute = compute_col2im},
});

}  // namespace

Family windows_to_image_operators() { return windows_to_image_family; }

}  // namespace keener
