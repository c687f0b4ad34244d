// Canny's edges. The output is the only whole image: each strip classifies its pixels there and
// traces its own edges, and then those that cross from strip to strip are followed.
#include <algorithm>

#include "openvx/nodes/features/gradient_rows.h"
#include "openvx/nodes/kernels.h"

namespace keener::vx {
namespace {

struct CannySlot {
  enum : int { input, hysteresis, gradient_size, norm, output };
};

/// Turns weak pixels that are connected to an edge into edges. It sees nothing outside its area.
class EdgeTracer {
 public:
  static int64_t scratch_bytes(int64_t width) {
    return 2 * ScratchRows::bytes<uint8_t>(width) + ScratchRows::bytes<uint16_t>(width);
  }

  EdgeTracer(const PlaneView& pixels, const Rectangle& area, uint8_t* scratch)
      : pixels_(pixels), area_(area), spare_(scratch, area.x.size()) {}

  /// Starts only from weak pixels, so that strong ones cost nothing.
  void trace_from(int64_t y) {
    const auto row = [&](int64_t index) -> const uint8_t* {
      return pixels_.row(std::clamp(index, area_.y.begin, area_.y.end - 1)) + area_.x.begin;
    };
    const std::array rows{row(y - 1), row(y), row(y + 1)};
    loops<CannyLoops>().mark_links(rows.data(), area_.x.size(), nearby_, marks_);
    const int64_t count = loops<MarkLoops>().list(marks_, area_.x.size(), links_);
    for (const uint16_t link : std::span(links_, count)) flood(area_.x.begin + link, y);
  }

 private:
  struct Place {
    int32_t x;
    int32_t y;
  };

  void flood(int64_t start_x, int64_t start_y) {
    // Copies, since a store of a byte might change any member.
    const PlaneView pixels = pixels_;
    const Rectangle area = area_;
    const auto visit = [&](int64_t x, int64_t y) {
      uint8_t& pixel = pixels.row(y)[x];
      if (pixel != CannyLoops::weak) return;
      pixel = CannyLoops::edge;
      pending_.push_back({static_cast<int32_t>(x), static_cast<int32_t>(y)});
    };
    visit(start_x, start_y);
    while (!pending_.empty()) {
      const auto [x, y] = pending_.back();
      pending_.pop_back();
      const int64_t left = std::max<int64_t>(x - 1, area.x.begin);
      const int64_t right = std::min<int64_t>(x + 1, area.x.end - 1);
      const int64_t above = std::max<int64_t>(y - 1, area.y.begin);
      const int64_t below = std::min<int64_t>(y + 1, area.y.end - 1);
      visit(left, above), visit(x, above), visit(right, above);
      visit(left, y), visit(right, y);
      visit(left, below), visit(x, below), visit(right, below);
    }
  }

  PlaneView pixels_;
  Rectangle area_;
  ScratchRows spare_;
  uint8_t* nearby_ = spare_.take<uint8_t>();
  uint8_t* marks_ = spare_.take<uint8_t>();
  uint16_t* links_ = spare_.take<uint16_t>();
  std::vector<Place> pending_;
};

void classify_and_trace(const Call& call, const GradientShape& shape, const Strips& strips,
                        const PlaneView& edges) {
  using Rows = GradientRows<CannyLoops::Gradients, double, int16_t>;
  const auto& code = loops<CannyLoops>();
  const bool is_l1 = call.value<vx_enum>(CannySlot::norm) == VX_NORM_L1;
  const CannyLoops::Filter filter = (is_l1 ? code.l1 : code.l2)[shape.radius - 1];
  const auto& hysteresis = call.get<Threshold>(CannySlot::hysteresis);
  const int low = std::max(hysteresis.value(Threshold::Part::lower), 0);
  const int high = std::max(hysteresis.value(Threshold::Part::upper), 0);
  const Range columns = shape.area().x;
  const int64_t scratch_bytes =
      std::max(Rows::scratch_bytes(shape), EdgeTracer::scratch_bytes(columns.size()));
  strips.for_each(scratch_bytes, [&](const Strip& strip) {
    Rows gradients(shape, filter.differentiate, strip.scratch);
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      filter.classify(gradients.around(y), columns.size(), low, high, edges.row(y) + columns.begin);
    }
    EdgeTracer tracer(edges, {columns, strip.rows}, strip.scratch);
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) tracer.trace_from(y);
  });
}

void trace_across_strips(const Rectangle& area, const Strips& strips, const PlaneView& edges) {
  const std::shared_ptr<void> scratch = allocate(EdgeTracer::scratch_bytes(area.x.size()));
  EdgeTracer tracer(edges, area, static_cast<uint8_t*>(scratch.get()));
  for (int64_t index = 1; index < strips.count(); ++index) {
    tracer.trace_from(strips.rows(index).begin - 1);
    tracer.trace_from(strips.rows(index).begin);
  }
}

/// Leaves only edges inside the area, and nothing outside it.
void clear_all_but_edges(const Image& output, const Rectangle& area, const PlaneView& edges,
                         Team& team) {
  const auto drop_weak = loops<CannyLoops>().drop_weak;
  Strips(team, output.bounds()).for_each(0, [&](const Strip& strip) {
    for (int64_t y = strip.rows.begin; y < strip.rows.end; ++y) {
      const bool is_inside = area.area() > 0 && y >= area.y.begin && y < area.y.end;
      const Range kept = is_inside ? area.x : Range{};
      uint8_t* const row = edges.row(y);
      std::fill(row, row + kept.begin, CannyLoops::none);
      drop_weak(row + kept.begin, kept.size());
      std::fill(row + kept.end, row + output.width(), CannyLoops::none);
    }
  });
}

}  // namespace

void check_canny(const Call& call, Wanted /*wanted*/) {
  const vx_df_image format = call.form(CannySlot::hysteresis).format;
  require(format == VX_DF_IMAGE_U8 || format == VX_DF_IMAGE_S16, VX_ERROR_INVALID_FORMAT,
          "the threshold's input format must be VX_DF_IMAGE_U8 or VX_DF_IMAGE_S16");
}

void canny(const Call& call) {
  const GradientShape shape(call.image(CannySlot::input), call.border,
                            call.value<vx_int32>(CannySlot::gradient_size) / 2, 1);
  Image& output = call.image(CannySlot::output);
  const PlaneView edges = output.output();
  const Strips strips(call.team, shape.area());
  classify_and_trace(call, shape, strips, edges);
  trace_across_strips(shape.area(), strips, edges);
  clear_all_but_edges(output, shape.area(), edges, call.team);
  output.set_valid(shape.area());
}

}  // namespace keener::vx
