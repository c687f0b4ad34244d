// Cases of convolution and pooling.
#include <algorithm>
#include <numeric>

#include "devices/case_parts.h"
#include "ops/window.h"

namespace keener::test {
namespace {

struct Windows {
  Shape input;
  Integers kernel;
  Integers strides;
  Integers dilations;
  Integers pads;

  [[nodiscard]] Attributes attributes() const {
    return {
        {"kernel_shape", kernel}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }
};

/// `kernel` and `stride` are random where 0. Padding is at times wider than the window.
Windows any_windows(Random& random, int64_t rank, int64_t kernel = 0, int64_t stride = 0) {
  Windows windows{.pads = Integers(2 * rank)};
  const int64_t most_padding = random.among({0, 1, 1, 2, 5});
  for (int64_t& pad : windows.pads) pad = random.between(0, most_padding);
  for (int64_t axis = 0; axis < rank; ++axis) {
    windows.kernel.push_back(kernel > 0 ? kernel : random.between(1, 4));
    windows.strides.push_back(stride > 0 ? stride : random.among({1, 1, 2, 3}));
    windows.dilations.push_back(kernel > 0 ? 1 : random.among({1, 1, 2, 3}));
    const int64_t extent = (windows.kernel[axis] - 1) * windows.dilations[axis] + 1;
    const int64_t least =
        std::max<int64_t>(extent - windows.pads[axis] - windows.pads[rank + axis], 1);
    windows.input.push_back(least - 1 + any_size(random, axis + 1 < rank ? 7 : 18));
  }
  return windows;
}

struct Channels {
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
};

Case convolution(Random& random, const Windows& windows, Channels channels) {
  const auto [groups, inputs, outputs] = channels;
  const int64_t batch = random.among({1, 1, 2, 3});
  Case made{"Conv",
            windows.attributes(),
            {floats(joined({batch, groups * inputs}, windows.input)),
             floats(joined({groups * outputs, inputs}, windows.kernel), true)},
            sum_tolerance(inputs * element_count(windows.kernel))};
  made.attributes.set("group", groups);
  Shape result{batch, groups * outputs};
  for (const WindowAxis& axis : resolve_window(made.attributes, windows.input, windows.kernel)) {
    result.push_back(axis.output);
  }
  add_epilogue(random, made, result, groups * outputs);
  return made;
}

Case grouped_convolution(Random& random) {
  const Windows windows = any_windows(random, random.among({1, 2, 2}));
  const int64_t groups = random.among({1, 1, 2, 3});
  return convolution(random, windows, {groups, any_size(random, 7), any_size(random, 40 / groups)});
}

/// Taps so long that the kernel checks each against the borders.
Case long_tap_convolution(Random& random) {
  const Windows windows = any_windows(random, random.among({1, 2, 2}));
  return convolution(random, windows,
                     {random.between(1, 2), random.among({17, 64}), any_size(random, 18)});
}

Case pointwise_convolution(Random& random) {
  Windows windows = any_windows(random, random.between(1, 2), 1, random.among({1, 1, 1, 2}));
  if (!random.one_in(4)) std::ranges::fill(windows.pads, 0);
  return convolution(random, windows,
                     {random.among({1, 1, 2}), any_size(random, 20), any_size(random, 70)});
}

Case convolution_3x3(Random& random) {
  const Windows windows = any_windows(random, 2, 3, 1);
  return convolution(random, windows, {1, any_size(random, 20), any_size(random, 70)});
}

/// Deep and wide enough for paired products.
Case deep_convolution(Random& random) {
  const Windows windows =
      random.one_in(2) ? any_windows(random, 2, 3, 1) : any_windows(random, random.between(1, 2));
  return convolution(random, windows, {1, random.among({49, 64, 100}), random.between(17, 40)});
}

Case picture_convolution(Random& random) {
  const Windows windows = any_windows(random, 2, random.among({0, 1, 3, 7}));
  Case made =
      convolution(random, windows, {1, random.among({1, 2, 3, 3, 4}), any_size(random, 20)});
  made.inputs[0].is_dense = true;
  return made;
}

Case depthwise_convolution(Random& random) {
  const Windows windows = any_windows(random, random.among({1, 2, 2}), random.among({0, 3, 5, 7}));
  return convolution(random, windows, {random.between(2, 36), 1, random.among({1, 1, 1, 2})});
}

/// Groups that are square and narrower than a vector.
Case narrow_group_convolution(Random& random) {
  const Windows windows = any_windows(random, random.among({1, 2, 2}), random.among({0, 1, 3, 5}));
  const int64_t size = random.among({2, 2, 3, 4, 8});
  return convolution(random, windows, {random.between(2, 40 / size), size, size});
}

/// Long enough that every member of a team wakes in time to take tasks.
Case large_convolution(Random& random) {
  const int64_t kernel = random.among({1, 3, 3});
  const Windows windows{{random.between(10, 18), random.between(10, 18)},
                        {kernel, kernel},
                        {1, 1},
                        {1, 1},
                        Integers(4, kernel / 2)};
  const int64_t channels = random.between(40, 80);
  return convolution(random, windows, {1, channels, random.between(40, 140)});
}

Case transposed_convolution(Random& random) {
  const int64_t rank = random.among({1, 2, 2});
  Windows windows = any_windows(random, rank);
  Integers output_padding;
  bool is_ordinary = true;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t stride = windows.strides[axis];
    // Enough input for the padding to leave an output.
    windows.input[axis] = any_size(random, 6) +
                          (windows.pads[axis] + windows.pads[rank + axis] + stride - 1) / stride;
    output_padding.push_back(random.between(0, stride - 1));
    is_ordinary = is_ordinary && stride <= windows.kernel[axis] &&
                  std::gcd(stride, windows.dilations[axis]) == 1;
  }
  const auto [groups, inputs, outputs] =
      Channels{random.among({1, 1, 2, 3}), random.one_in(8) ? 64 : any_size(random, 6),
               any_size(random, 20)};
  Shape result{random.between(1, 2), groups * outputs};
  Case made{"ConvTranspose",
            windows.attributes(),
            {floats(joined({result[0], groups * inputs}, windows.input)),
             floats(joined({groups * inputs, outputs}, windows.kernel), true)},
            sum_tolerance(inputs * element_count(windows.kernel)),
            is_ordinary};
  made.attributes.set("group", groups);
  made.attributes.set("output_padding", output_padding);
  for (const WindowAxis& axis :
       resolve_transposed_window(made.attributes, windows.input, windows.kernel)) {
    result.push_back(axis.output);
  }
  add_epilogue(random, made, result, groups * outputs);
  return made;
}

Case pool(Random& random) {
  const Windows windows = any_windows(random, random.among({1, 2, 2}));
  Case made{"MaxPool",
            windows.attributes(),
            {floats(joined({random.between(1, 2), any_size(random, 70)}, windows.input))}};
  made.attributes.set("ceil_mode", random.between(0, 1));
  if (random.one_in(2)) return made;
  made.op = "AveragePool";
  made.attributes.set("count_include_pad", random.between(0, 1));
  made.tolerance = sum_tolerance(element_count(windows.kernel));
  return made;
}

}  // namespace

std::vector<CaseFamily> window_families() {
  using enum Algorithm;
  return {
      {"GroupedConvolution", 200, grouped_convolution},
      {"LongTapConvolution", 40, long_tap_convolution},
      {"PointwiseConvolution", 120, pointwise_convolution},
      {"Convolution3x3", 80, convolution_3x3, {direct, winograd2, winograd4, winograd4_compact}},
      {"DeepConvolution", 16, deep_convolution, {direct, paired, winograd4_paired}},
      {"LargeConvolution", 3, large_convolution},
      {"PictureConvolution", 80, picture_convolution},
      {"DepthwiseConvolution", 160, depthwise_convolution, {direct, depthwise}},
      {"NarrowGroupConvolution", 80, narrow_group_convolution, {direct, depthwise}},
      {"TransposedConvolution", 200, transposed_convolution},
      {"Pool", 200, pool}};
}

}  // namespace keener::test
