// Checking what callers give against a model's inputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace keener {

std::vector<TensorSpec> specs_of(const std::vector<Port>& ports);

/// Narrows the named inputs to these shapes.
void fix_input_shapes(Graph& graph, const std::map<std::string, Shape>& shapes);

/// The tensors in the order of `inputs`.
std::vector<Tensor> check_feeds(const std::vector<TensorSpec>& inputs, const Feeds& feeds);

/// With integers of any width in place of those that `inputs` takes as int64.
Feeds with_integers_widened(const std::vector<TensorSpec>& inputs, Feeds feeds);

/// Callers' tensors on a device, in the order of a model's inputs.
struct DeviceFeeds {
  /// They have no elements.
  std::vector<Tensor> shapes;
  std::vector<void*> buffers;
};

DeviceFeeds check_device_feeds(const std::vector<TensorSpec>& inputs,
                               const std::map<std::string, OpenClTensor>& feeds);

/// Such as "'ids' of shape 1x8, 'mask' of shape 1x9".
std::string shapes_text(const std::map<std::string, Shape>& shapes);

}  // namespace keener
