// FAST corners: nine pixels in a row on a circle are all brighter, or all darker, than its centre.
#include "openvx/nodes/features/corners.h"
#include "openvx/nodes/features/loops.h"
#include "openvx/nodes/kernels.h"
#include "openvx/nodes/window.h"

namespace keener::vx {
namespace {

struct FastSlot {
  enum : int { input, threshold, suppression, corners };
};

}  // namespace

void check_fast_corners(const Call& call, Wanted wanted) {
  const auto threshold = call.value<vx_float32>(FastSlot::threshold);
  require(threshold >= 0 && threshold < 256, VX_ERROR_INVALID_VALUE,
          "the threshold is {}, but must be at least 0 and below 256", threshold);
  make_room_for_corners(call, wanted, FastSlot::corners,
                        call.image(FastSlot::input).bounds().area());
}

void fast_corners(const Call& call) {
  const Image& image = call.image(FastSlot::input);
  const PlaneView pixels = image.input();
  const auto threshold = static_cast<uint8_t>(call.value<vx_float32>(FastSlot::threshold));
  const bool wants_peaks = call.value<vx_bool>(FastSlot::suppression) != vx_false_e;
  const Rectangle area =
      Neighbourhood(image, {VX_BORDER_UNDEFINED}, Reach::of_radius(fast_radius)).valid;
  const auto score_row = [&, score = loops<FastLoops>().score](int64_t y, uint8_t* scores) {
    score(pixels.row(y) + area.x.begin, pixels.stride, area.x.size(), threshold, scores);
  };
  // A score is one more than the strength, and a strength of zero outdoes nothing.
  const CornerSearch<uint8_t> search{
      .area = area,
      .floor = static_cast<uint8_t>(wants_peaks ? 1 : 0),
      .wants_peaks = wants_peaks,
      .make_scorer = [&](uint8_t* /*scratch*/) { return score_row; }};
  std::vector<Corner> corners = search.run(call.team);
  for (Corner& corner : corners) --corner.strength;
  report_corners(call, FastSlot::corners, corners);
}

}  // namespace keener::vx
