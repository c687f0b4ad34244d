// Which node needs which, judging by the data that they touch.
#pragma once

#include "openvx/graph/node.h"

namespace keener::vx {

class Flow {
 public:
  /// One parameter of one node.
  struct Use {
    Node* node;
    Data* data;
    bool is_output;
    /// Of an output: the inputs that overlap it.
    std::vector<const Use*> readers;
  };

  /// Refuses a missing parameter, two writers of one place, a virtual object that nothing writes,
  /// and a cycle.
  explicit Flow(std::span<const std::shared_ptr<Node>> nodes);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  /// Each node comes after those that it needs.
  [[nodiscard]] const std::vector<Node*>& order() const { return order_; }
  [[nodiscard]] std::span<const Use> uses() const { return uses_; }
  [[nodiscard]] std::span<const Use> uses_of(const Node& node) const;

 private:
  void list_uses(Node& node);
  void connect();
  void sort(std::span<const std::shared_ptr<Node>> nodes);

  std::vector<Use> uses_;
  std::map<const Node*, Range> spans_;
  std::vector<Node*> order_;
};

}  // namespace keener::vx
