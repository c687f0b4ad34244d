#pragma once

#include <future>

#include "openvx/graph/plan.h"

namespace keener::vx {

class Graph : public Reference {
 public:
  /// What must be done again: the plan alone, or validation too.
  enum class Change { flow, meaning };

  explicit Graph(Context& context);
  ~Graph() override;

  /// For virtual objects.
  [[nodiscard]] Home home() const { return {context(), scope_}; }

  std::shared_ptr<Node> add_node(Kernel& kernel);
  void remove_node(Node& node);
  /// Null leaves a gap.
  void add_parameter(Parameter* parameter);
  [[nodiscard]] Parameter& parameter(vx_uint32 index) const;
  void age_after_each_run(Delay& delay);
  /// Comes before the change, which it refuses while the graph runs.
  void note_change(Change change);

  void verify();
  [[nodiscard]] bool is_verified() const { return state_ != VX_GRAPH_STATE_UNVERIFIED; }
  [[nodiscard]] bool is_running() const { return is_busy_; }

  /// These two verify it first, if need be.
  void process();
  void schedule();
  void wait();

  void query(const Query& query) override;

 private:
  class Turn;

  void validate();
  void prepare();
  void execute();
  void deinitialize();

  std::shared_ptr<Scope> scope_ = std::make_shared<Scope>();
  std::vector<std::shared_ptr<Node>> nodes_;
  std::vector<std::shared_ptr<Parameter>> parameters_;
  std::vector<std::shared_ptr<Delay>> delays_;
  Team team_;
  Plan::Memory memory_;
  std::unique_ptr<Plan> plan_;
  std::atomic<vx_enum> state_ = VX_GRAPH_STATE_UNVERIFIED;
  std::atomic<bool> is_busy_ = false;
  vx_perf_t performance_{};
  std::future<void> scheduled_;
};

}  // namespace keener::vx
