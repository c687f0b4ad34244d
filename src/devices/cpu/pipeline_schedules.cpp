// Pipeline: how tall its bands are, and how wide its slices.
#include <algorithm>

#include "devices/cpu/image.h"
#include "devices/cpu/pipeline.h"

namespace keener::cpu {
namespace {

/// Whether each channel of a link's output needs only the same channels of its input.
bool is_channelwise(const Workload& link, const Schedule& schedule) {
  return link.op != "Conv" || schedule.algorithm == Algorithm::depthwise;
}

/// A slice of the channels can go through by itself if only the first link mixes them.
bool can_slice(const Workload& pipeline, const std::vector<Schedule>& links) {
  for (std::size_t i = 1; i < links.size(); ++i) {
    if (!is_channelwise(pipeline.links[i], links[i])) return false;
  }
  const Workload& first = pipeline.links.front();
  const Algorithm algorithm = links.front().algorithm;
  const bool is_one_product = (algorithm == Algorithm::direct || algorithm == Algorithm::paired) &&
                              first.attributes.integer("group", 1) == 1;
  return is_channelwise(first, links.front()) || is_one_product;
}

int64_t slice_unit(const Schedule& schedule, const Machine& machine) {
  return std::max(schedule.links.front().tile_columns, machine.lanes());
}

/// Sets the tallest band whose lines between links take no more than a part of the second cache.
Schedule with_band(Schedule schedule, const Workload& pipeline, const Machine& machine) {
  int64_t floats_per_line = 0;
  int64_t lines = 1;
  for (std::size_t i = pipeline.links.size() - 1; i > 0; --i) {
    const Workload& reader = pipeline.links[i];
    lines =
        std::min(lines * implementation_of(reader).vertical_window(reader).stride, largest_block);
    const Images piped = Images::of(pipeline.links[i - 1].outputs[0].layout);
    floats_per_line += std::min(lines, piped.height) * piped.width *
                       (schedule.block_columns > 0 ? schedule.block_columns : piped.channels);
  }
  const Images output = Images::of(pipeline.outputs[0].layout);
  const int64_t columns =
      output.count *
      (schedule.block_columns > 0 ? ceil_div(output.channels, schedule.block_columns) : 1);
  const int64_t most = std::max<int64_t>(machine.second_cache_floats() / 3 / floats_per_line, 1);
  int64_t bands = ceil_div(output.height, most);
  if (columns < machine.threads * 2) bands = round_up(bands, machine.threads);
  schedule.block_rows = ceil_div(output.height, bands);
  return schedule;
}

Schedule best_guess(const Workload& pipeline, const Machine& machine) {
  // Each link runs on one thread at a time.
  Machine alone = machine;
  alone.threads = 1;
  Schedule schedule{Algorithm::bands};
  for (const Workload& link : pipeline.links) {
    schedule.links.push_back(implementation_of(link).best_guess(link, alone));
  }
  return with_band(schedule, pipeline, machine);
}

bool accepts(const Workload& pipeline, const Machine& machine, const Schedule& schedule) {
  const Schedule plain{
      .algorithm = Algorithm::bands,
      .block_rows = std::clamp<int64_t>(schedule.block_rows, 1, largest_block),
      .block_columns = std::clamp<int64_t>(schedule.block_columns, 0, largest_block),
      .links = schedule.links};
  return schedule == plain &&
         std::ranges::equal(pipeline.links, schedule.links,
                            [&](const Workload& link, const Schedule& own) {
                              return implementation_of(link).accepts(link, machine, own);
                            }) &&
         (schedule.block_columns == 0 || can_slice(pipeline, schedule.links));
}

/// In a link the blocks hardly matter, since the bands have taken their place. Winograd's tiles are
/// the exception: they share the cache with the lines between the links, so fewer may be faster.
bool differs_as_a_link(const Schedule& one, const Schedule& other) {
  const bool has_tiles =
      one.algorithm == Algorithm::winograd4 || one.algorithm == Algorithm::winograd4_paired;
  return one.algorithm != other.algorithm || one.tile_columns != other.tile_columns ||
         one.prefetch != other.prefetch ||
         (one.tile_columns == 0 && one.tile_rows != other.tile_rows) ||
         (has_tiles && one.block_rows < other.block_rows);
}

/// Pairs pay on some CPUs and not on others, so they are tried in all the plain products at once.
Schedule with_paired_links(const Workload& pipeline, const Machine& machine, Schedule schedule) {
  for (std::size_t i = 0; i < pipeline.links.size(); ++i) {
    const Workload& link = pipeline.links[i];
    Schedule& own = schedule.links[i];
    if (own.algorithm != Algorithm::direct) continue;
    const std::vector<Schedule> others = implementation_of(link).neighbours(link, machine, own);
    const auto paired = std::ranges::find(others, Algorithm::paired, &Schedule::algorithm);
    if (paired != others.end()) own = *paired;
  }
  return schedule;
}

std::vector<Schedule> neighbours(const Workload& pipeline, const Machine& machine,
                                 const Schedule& present) {
  const Images output = Images::of(pipeline.outputs[0].layout);
  std::vector<Schedule> found{with_paired_links(pipeline, machine, present),
                              best_guess(pipeline, machine)};
  for (const int64_t lines : nearby_blocks(present.block_rows, output.height)) {
    found.emplace_back(present).block_rows = lines;
  }
  const int64_t unit = slice_unit(present, machine);
  for (const int64_t channels : {int64_t{0}, unit, 2 * unit, 4 * unit}) {
    if (channels >= output.channels) break;
    Schedule resliced = present;
    resliced.block_columns = channels;
    found.push_back(with_band(resliced, pipeline, machine));
  }
  for (std::size_t i = 0; i < pipeline.links.size(); ++i) {
    const Workload& link = pipeline.links[i];
    for (const Schedule& own :
         implementation_of(link).neighbours(link, machine, present.links[i])) {
      if (differs_as_a_link(own, present.links[i])) found.emplace_back(present).links[i] = own;
    }
  }
  std::erase_if(found, [&](const Schedule& schedule) {
    return schedule.block_columns > 0 && !can_slice(pipeline, schedule.links);
  });
  return found;
}

}  // namespace

const Implementation pipeline_implementation{.best_guess = best_guess,
                                             .build = build_pipeline,
                                             .accepts = accepts,
                                             .neighbours = neighbours};

}  // namespace keener::cpu
