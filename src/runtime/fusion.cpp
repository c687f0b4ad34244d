#include "runtime/fusion.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace keener {
namespace {

constexpr std::size_t image_rank = 4;

/// A node that the device can link.
struct Link {
  std::size_t node;
  Workload workload;
};

using Series = std::vector<Link>;

class Fuser {
 public:
  Fuser(SizedGraph& graph, const Device& device, const ScheduleChoice& choose)
      : graph_(graph),
        device_(device),
        choose_(choose),
        reads_(graph.values.size()),
        series_ending_in_(graph.values.size(), none) {
    for (const SizedNode& node : graph.nodes) {
      for (const ValueId id : node.inputs) {
        if (id != no_value) ++reads_[id];
      }
    }
    for (const ValueId id : graph.outputs) ++reads_[id];
  }

  void fuse() {
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) extend_or_start(index);
    while (!series_.empty()) {
      Series series = std::move(series_.back());
      series_.pop_back();
      if (series.size() > max_links) {
        split(std::move(series));
      } else if (series.size() > 1) {
        decide(std::move(series));
      }
    }
    std::erase_if(graph_.nodes, [](const SizedNode& node) { return node.node == nullptr; });
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  void extend_or_start(std::size_t index) {
    const SizedNode& node = graph_.nodes[index];
    if (node.outputs.size() != 1 || graph_.values[node.outputs[0]].shape.size() != image_rank ||
        operator_of(*node.node).view != nullptr) {
      return;
    }
    Workload workload = dense_workload(graph_, node);
    if (!device_.link_terms(workload)) return;

    std::size_t series = series_.size();
    for (std::size_t i = 0; i < node.inputs.size() && series == series_.size(); ++i) {
      const ValueId id = node.inputs[i];
      if (id == no_value || reads_[id] != 1 || series_ending_in_[id] == none) continue;
      workload.inputs[i].is_piped = true;
      if (device_.link_terms(workload)) {
        series = series_ending_in_[id];
      } else {
        workload.inputs[i].is_piped = false;
      }
    }
    if (series == series_.size()) series_.emplace_back();
    series_[series].push_back({index, std::move(workload)});
    series_ending_in_[node.outputs[0]] = series;
  }

  /// Cuts it into parts that are short enough. Each but the last ends with the smallest value in
  /// reach, which costs least to pass through memory; of equals, with the latest.
  void split(Series series) {
    std::size_t begin = 0;
    while (begin < series.size()) {
      std::size_t end = series.size();
      if (end - begin > max_links) {
        end = std::ranges::min(
            std::views::iota(begin + 2, begin + max_links + 1) | std::views::reverse, {},
            [&](std::size_t cut) { return series[cut - 1].workload.outputs[0].layout.size(); });
      }
      Series& part = series_.emplace_back();
      std::ranges::move(std::span(series).subspan(begin, end - begin), std::back_inserter(part));
      for (Operand& input : part.front().workload.inputs) input.is_piped = false;
      begin = end;
    }
  }

  void decide(Series series) {
    Workload fusion{.op = std::string(fusion_op), .outputs = series.back().workload.outputs};
    for (Link& link : series) {
      graph_.nodes[link.node].decisions.push_back(graph_.decisions.size());
      fusion.links.push_back(std::move(link.workload));
    }
    const Schedule schedule = choose_(device_, fusion);
    graph_.decisions.push_back({std::move(fusion), schedule});

    std::vector<SizedNode> links;
    for (std::size_t i = 0; i < series.size(); ++i) {
      const bool joins_next = (schedule.joins >> i & 1) != 0;
      if (links.empty() && !joins_next) continue;
      SizedNode& place = graph_.nodes[series[i].node];
      links.push_back(std::exchange(place, {}));
      if (joins_next) continue;
      place = {.node = links.front().node,
               .outputs = links.back().outputs,
               .decisions = links.back().decisions};
      place.links = std::exchange(links, {});
    }
  }

  SizedGraph& graph_;
  const Device& device_;
  const ScheduleChoice& choose_;
  /// For each value.
  std::vector<int> reads_;
  std::vector<std::size_t> series_ending_in_;
  std::vector<Series> series_;
};

}  // namespace

void form_pipelines(SizedGraph& graph, const Device& device, const ScheduleChoice& choose) {
  Fuser(graph, device, choose).fuse();
}

}  // namespace keener
