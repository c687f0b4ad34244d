// How a validated graph runs: without its dead nodes, with chains of kernels on rows joined into
// single steps, and with virtual objects that are never alive together in the same memory.
#pragma once

#include "base/trace_log.h"
#include "openvx/graph/bands.h"
#include "openvx/graph/flow.h"

namespace keener::vx {

class Plan {
 public:
  /// By size.
  using Buffers = std::multimap<vx_size, std::shared_ptr<void>>;
  /// What one plan leaves to the next, since a graph is planned again for each frame that is bound.
  struct Memory {
    Buffers buffers;
    Workspace workspace;
  };

  /// `name` is the graph's, for the profiler.
  Plan(const Flow& flow, const std::string& name, Memory& memory);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  void run(Team& team);

 private:
  struct Step {
    /// In order. If there are several, they run band by band.
    std::vector<Node*> nodes;
    TraceText label = 0;
  };

  void form_steps(const Flow& flow);
  void share_memory(const Flow& flow);
  void label_steps(const Flow& flow, const std::string& name);
  void run_step(const Step& step, Team& team);
  void settle_imported_memory() const;

  std::vector<Step> steps_;
  std::vector<std::shared_ptr<Block>> sharing_;
  Memory& memory_;
};

}  // namespace keener::vx
