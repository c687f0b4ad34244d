#include "openvx/graph/bands.h"

#include "devices/cpu/machine.h"
#include "openvx/graph/node.h"
#include "openvx/graph/validation.h"

namespace keener::vx {
namespace {

/// Below this, the rows that neighbouring bands both compute cost more than the cache saves.
constexpr int64_t fewest_band_rows = 8;
/// About the work that waking a thread costs.
constexpr int64_t fewest_band_pixels = 1 << 15;
/// Enough to even out threads that start late.
constexpr int64_t bands_per_thread = 4;

/// An image that exists only as each thread's current rows.
struct StripImage {
  const Image* image;
  int64_t producer;
  /// In a thread's memory.
  std::array<int64_t, 3> offsets{};

  [[nodiscard]] int64_t stride(int plane) const {
    return round_up(image->row_bytes(plane), cache_line);
  }
  [[nodiscard]] int planes() const { return std::ssize(image->format().planes); }
  [[nodiscard]] int shift(int plane) const { return image->format().planes[plane].shift; }
};

struct Stage {
  /// A parameter that is a strip.
  struct Link {
    int parameter;
    int64_t strip;
  };

  RowWork work;
  const Image* rows_of = nullptr;
  int64_t input_height = 0;
  int64_t row_multiple = 1;
  std::vector<ImageView> views;
  std::vector<Link> links;
};

class Chain {
 public:
  explicit Chain(std::span<const Call> calls) {
    for (const Call& call : calls) call.node.blame([&] { add(call, &call == &calls.back()); });
  }

  void run(Team& team, Workspace& workspace) {
    divide(team.size());
    const int64_t thread_bytes = lay_out();
    std::uint8_t* const memory = workspace.reserve(thread_bytes * team.capacity());
    std::vector<ImageView> views(most_parameters_ * team.capacity());
    team.share(band_count(), [&](Tasks& tasks) {
      const auto own =
          std::span(views).subspan(tasks.member() * most_parameters_, most_parameters_);
      while (const auto band = tasks.next()) {
        run_band(*band, memory + tasks.member() * thread_bytes, own);
      }
    });
  }

 private:
  void add(const Call& call, bool is_last) {
    const Definition& definition = call.node.definition();
    const Image& first_input = *first_input_image(call);
    Stage stage{.work = definition.rows(call),
                .input_height = first_input.height(),
                .views = std::vector<ImageView>(call.arguments.size())};
    Rectangle valid = first_input.valid();
    std::vector<Image*> outputs;
    for (int index = 0; index < std::ssize(call.arguments); ++index) {
      if (!call.has(index) || call.arguments[index]->type() != VX_TYPE_IMAGE) continue;
      Image& image = call.image(index);
      const bool is_output = definition.slots[index].is_output();
      if (is_output) outputs.push_back(&image);
      if (is_output && !is_last) {
        strip_of_[&image] = std::ssize(strips_);
        strips_.push_back({&image, std::ssize(stages_)});
      }
      if (!is_output && image.height() == first_input.height() &&
          image.width() == first_input.width()) {
        valid = valid.intersection(image.valid());
      }
      stage.row_multiple = std::max<int64_t>(stage.row_multiple, image.format().multiple_y());
      if (const auto strip = strip_of_.find(&image); strip != strip_of_.end()) {
        stage.links.push_back({index, strip->second});
      } else {
        stage.views[index] = image.view(is_output ? VX_WRITE_ONLY : VX_READ_ONLY);
      }
    }
    for (Image* output : outputs) output->mark_written(stage.work.valid.value_or(valid));
    stage.rows_of = outputs.empty() ? &first_input : outputs.front();
    most_parameters_ = std::max(most_parameters_, std::ssize(stage.views));
    stages_.push_back(std::move(stage));
  }

  [[nodiscard]] int64_t band_rows(int threads) const {
    const Image& result = *stages_.back().rows_of;
    int64_t strip_bytes = 0;
    for (const StripImage& strip : strips_) {
      for (int plane = 0; plane < strip.planes(); ++plane) {
        strip_bytes += strip.stride(plane) * (strip.image->height() >> strip.shift(plane));
      }
    }
    // The rest of the cache is for the inputs and outputs that stream through.
    static const int64_t room = cpu::Machine::detect(1).second_cache_bytes / 4;
    int64_t bands = ceil_div(strip_bytes, room);
    if (threads > 1) {
      const int64_t pixels = std::max(result.bounds().area(), strip_bytes);
      bands = std::max(bands, std::min(threads * bands_per_thread, pixels / fewest_band_pixels));
    }
    const int64_t rows = ceil_div(result.height(), std::max<int64_t>(bands, 1));
    return round_up(std::max(rows, fewest_band_rows), 2);
  }

  /// Makes the bands taller for as long as they repeat too much of each other's work.
  void divide(int threads) {
    constexpr double most_work = 1.25;
    int64_t needed = 0;
    for (const Stage& stage : stages_) needed += stage.rows_of->bounds().area();
    for (int64_t step = band_rows(threads);; step *= 2) {
      find_rows(step);
      int64_t computed = 0;
      for (vx_size at = 0; at < rows_.size(); ++at) {
        computed += rows_[at].size() * stages_[at % stages_.size()].rows_of->width();
      }
      if (computed <= most_work * needed || band_count() <= threads) return;
    }
  }

  [[nodiscard]] int64_t band_count() const { return std::ssize(rows_) / std::ssize(stages_); }

  /// Finds, from the last stage back, the rows that each stage computes in each band.
  void find_rows(int64_t step) {
    const int64_t height = stages_.back().rows_of->height();
    rows_.clear();
    for (int64_t top = 0; top < height; top += step) {
      rows_.resize(rows_.size() + stages_.size(), {INT64_MAX, 0});
      const std::span<Range> rows = std::span(rows_).last(stages_.size());
      rows.back() = {top, top + step};
      for (int64_t index = std::ssize(stages_) - 1; index >= 0; --index) {
        const Stage& stage = stages_[index];
        Range& own = rows[index];
        own = {own.begin / stage.row_multiple * stage.row_multiple,
               std::min(round_up(own.end, stage.row_multiple), stage.rows_of->height())};
        const Range needed = stage.work.needs ? stage.work.needs(own) : own;
        for (const Stage::Link& link : stage.links) {
          const StripImage& strip = strips_[link.strip];
          if (strip.producer == index) continue;
          // An input may be a plane of chroma, with half the rows of the first.
          const int64_t ratio = stage.input_height / strip.image->height();
          Range& wanted = rows[strip.producer];
          wanted = {std::min(wanted.begin, needed.begin / ratio),
                    std::max(wanted.end, ceil_div(needed.end, ratio))};
        }
      }
    }
  }

  /// A thread's memory holds the stages' scratch, and then the strips. Returns its size.
  int64_t lay_out() {
    int64_t bytes = 0;
    for (const Stage& stage : stages_) {
      bytes = std::max(bytes, round_up(stage.work.scratch_bytes, cache_line));
    }
    for (StripImage& strip : strips_) {
      int64_t most_rows = 0;
      for (int64_t at = strip.producer; at < std::ssize(rows_); at += std::ssize(stages_)) {
        most_rows = std::max(most_rows, rows_[at].size());
      }
      for (int plane = 0; plane < strip.planes(); ++plane) {
        strip.offsets[plane] = bytes;
        bytes += strip.stride(plane) * (most_rows >> strip.shift(plane));
      }
    }
    return bytes;
  }

  void run_band(int64_t band, std::uint8_t* memory, std::span<ImageView> views) const {
    const Range* const rows = &rows_[band * stages_.size()];
    for (const Stage& stage : stages_) {
      std::ranges::copy(stage.views, views.begin());
      for (const Stage::Link& link : stage.links) {
        const StripImage& strip = strips_[link.strip];
        for (int plane = 0; plane < strip.planes(); ++plane) {
          views[link.parameter][plane] = {memory + strip.offsets[plane], strip.stride(plane),
                                          rows[strip.producer].begin >> strip.shift(plane)};
        }
      }
      stage.work.run({views, rows[&stage - stages_.data()], memory});
    }
  }

  std::vector<Stage> stages_;
  std::vector<StripImage> strips_;
  std::map<const Image*, int64_t> strip_of_;
  int64_t most_parameters_ = 0;
  /// For each band, for each stage.
  std::vector<Range> rows_;
};

}  // namespace

std::uint8_t* Workspace::reserve(int64_t bytes) {
  if (bytes > bytes_) {
    memory_ = allocate_pages(bytes);
    bytes_ = bytes;
  }
  return static_cast<std::uint8_t*>(memory_.get());
}

void run_in_bands(std::span<const Call> calls, Workspace& workspace) {
  Chain(calls).run(calls.front().team, workspace);
}

}  // namespace keener::vx
