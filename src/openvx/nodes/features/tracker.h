// Pyramidal Lucas-Kanade for one point at a time, after Bouguet.
#pragma once

#include <optional>
#include <vector>

#include "openvx/nodes/features/loops.h"
#include "openvx/objects/image.h"

namespace keener::vx {

/// What is the same for all points.
struct FlowProblem {
  struct Frame {
    PlaneView pixels;
    int64_t width;
    /// The pixels at its edge stand in for all those outside.
    Rectangle valid;
  };
  struct Level {
    Frame before;
    Frame after;
    /// Its coordinates over those of the first level.
    float scale;
  };

  /// From the largest.
  std::vector<Level> levels;
  int64_t window = 0;
  /// For each level.
  int64_t iterations = 0;
  /// A step of no more pixels than this is a level's last.
  float epsilon = 0;
};

/// One thread's.
class Tracker {
 public:
  struct Point {
    float x;
    float y;
  };

  explicit Tracker(const FlowProblem& problem) : problem_(problem) {}

  /// Where `start` has gone, or nothing if it is lost.
  std::optional<Point> track(Point start, Point guess);

 private:
  /// Improves a guess, in this level's coordinates.
  std::optional<Point> refine(const FlowProblem::Level& level, Point start, Point guess);
  /// Nothing if the square lies wholly outside the valid pixels.
  std::optional<FlowLoops::Samples> square_around(const FlowProblem::Frame& frame, Point centre,
                                                  int64_t side);

  const FlowProblem& problem_;
  const FlowLoops& code_ = loops<FlowLoops>();
  FlowLoops::Pattern pattern_{};
  /// A copy of a square that reaches past an edge.
  uint8_t padded_[FlowLoops::longest_window + 3][FlowLoops::pitch + 1]{};
};

}  // namespace keener::vx
