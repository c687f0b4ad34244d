#pragma once

#include "openvx/graph/kernel.h"

namespace keener::vx {

class Graph;

/// Adds a run from `start` to `end`, in nanoseconds.
void record_run(vx_perf_t& performance, int64_t start, int64_t end);

/// A node's parameter, as a place in its outermost container. So it follows a delay as that ages.
class Binding {
 public:
  Binding() = default;
  explicit Binding(Data& data);

  /// Null if it is absent.
  [[nodiscard]] Data* get() const { return follow(path_.size()); }
  /// Null unless it is the first item of a pyramid or an object array.
  [[nodiscard]] Data* siblings() const;

 private:
  [[nodiscard]] Data* follow(std::size_t steps) const;

  std::shared_ptr<Data> outermost_;
  std::vector<std::size_t> path_;
};

class Node : public Reference {
 public:
  Node(Graph& graph, std::shared_ptr<Kernel> kernel);
  ~Node() override { --kernel_->nodes; }

  [[nodiscard]] Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] const Definition& definition() const { return kernel_->definition(); }
  /// Refuses a node that has been removed, or whose graph has gone.
  [[nodiscard]] Graph& graph() const;
  void leave_graph() { graph_ = nullptr; }
  /// For messages and the profiler.
  [[nodiscard]] std::string title() const;

  [[nodiscard]] Data* argument(vx_uint32 index) const { return bindings_[index].get(); }
  /// The argument, or all its siblings' container if it is replicated.
  [[nodiscard]] Data* touched(vx_uint32 index) const;
  void bind(vx_uint32 index, Data* data);
  void replicate(std::span<const vx_bool> flags);
  [[nodiscard]] bool is_replicated() const { return replicas_ > 0; }
  /// One for each replica.
  [[nodiscard]] std::vector<Call> calls(Team& team);

  /// Call a user kernel's hooks, and look after its local data.
  void initialize();
  void deinitialize();

  [[nodiscard]] vx_nodecomplete_f callback() const { return callback_; }
  void assign_callback(vx_nodecomplete_f callback);

  /// Runs `work`, and marks any failure as this node's.
  template <typename Work>
  void blame(const Work& work) {
    try {
      work();
    } catch (...) {
      const Failure failure = Failure::current();
      status_ = failure.status();
      refuse(status_, "{}: {}", title(), failure.what());
    }
    status_ = VX_SUCCESS;
  }

  void query(const Query& query) override;
  void set(const Setting& setting) override;

  vx_perf_t performance{};
  /// By parameter, as a user kernel's validator has set them.
  std::vector<vx_kernel_image_valid_rectangle_f> valid_rectangles;

 private:
  [[nodiscard]] vx_status call_hook(vx_kernel_initialize_f hook);
  [[nodiscard]] bool resets_valid_rectangles() const;

  Graph* graph_;
  std::shared_ptr<Kernel> kernel_;
  std::vector<Binding> bindings_;
  vx_border_t border_{.mode = VX_BORDER_UNDEFINED};
  vx_status status_ = VX_SUCCESS;
  vx_nodecomplete_f callback_ = nullptr;
  std::vector<vx_bool> is_replicated_;
  vx_size replicas_ = 0;

  bool is_initialized_ = false;
  bool is_in_hook_ = false;
  vx_size local_bytes_;
  void* local_data_ = nullptr;
  std::vector<std::max_align_t> own_local_data_;
};

/// The handles of a call's arguments.
std::vector<vx_reference> handles_of(std::span<Data* const> arguments);

/// Names one parameter of a kernel, or of a node.
class Parameter : public Reference {
 public:
  Parameter(Kernel& kernel, std::shared_ptr<Node> node, vx_uint32 index);

  /// Refuses a kernel's parameter.
  [[nodiscard]] Node& node() const;
  [[nodiscard]] vx_uint32 index() const { return index_; }

  void query(const Query& query) override;

 private:
  std::shared_ptr<Kernel> kernel_;
  std::shared_ptr<Node> node_;
  vx_uint32 index_;
};

}  // namespace keener::vx
