#include "runtime/places.h"

#include "ops/axes.h"

namespace keener {
namespace {

/// Whether a step with these terms can write its output where it lies in a concatenation.
bool can_write_part(const Terms& terms, const Layout& part) {
  const AxisOrder& order = terms.output_order;
  const std::optional<int64_t> stride = terms.spaced_rows ? part.row_stride(order) : std::nullopt;
  if (terms.alignment == 1) return stride || part.is_dense(order);
  // It must have no gaps of its own to overwrite, since the other parts lie there.
  return stride && part.offset % terms.alignment == 0 && *stride % terms.alignment == 0 &&
         part.shape[order.back()] % terms.alignment == 0;
}

}  // namespace

Places::Places(const SizedGraph& graph, Buffers& buffers)
    : graph_(graph), buffers_(buffers), places_(graph.values.size()), homes_(graph.values.size()) {
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    places_[graph.inputs[i]] = buffers.add_input(i, graph.values[graph.inputs[i]]);
  }
  for (const SizedNode& node : graph.nodes) {
    if (!is_concatenation(node)) continue;
    for (const Part& part : parts_of(node)) {
      if (homes_[part.value].whole == no_value) homes_[part.value] = part;
    }
  }
}

const Place& Places::of(ValueId id) {
  if (!places_[id]) places_[id] = buffers_.add_constant(graph_.values[id]);
  return places_[id];
}

void Places::allocate(ValueId id, const Terms& terms) {
  const Terms of_wholes{.output_order = terms.output_order, .spaced_rows = true};
  std::vector<ValueId> nested{id};
  while (homes_[nested.back()].whole != no_value && !places_[homes_[nested.back()].whole]) {
    nested.push_back(homes_[nested.back()].whole);
  }
  for (; !nested.empty(); nested.pop_back()) {
    const ValueId next = nested.back();
    const Terms& own = next == id ? terms : of_wholes;
    if (homes_[next].whole != no_value) {
      places_[next] = in_whole(homes_[next]);
      if (can_write_part(own, places_[next].layout)) continue;
    }
    places_[next] = buffers_.add_temporary(
        graph_.values[next].type, Layout::padded(shape_of(next), own.output_order, own.alignment),
        own.alignment);
  }
}

std::vector<Places::Part> Places::parts_of(const SizedNode& concatenation) const {
  const ValueId whole = concatenation.outputs[0];
  const int64_t axis = normalize_axis(concatenation.node->attributes.get<int64_t>("axis"),
                                      std::ssize(shape_of(whole)));
  std::vector<Part> parts;
  int64_t start = 0;
  for (const ValueId id : concatenation.inputs) {
    if (element_count(shape_of(id)) == 0) continue;
    parts.push_back({id, whole, axis, start});
    start += shape_of(id)[axis];
  }
  return parts;
}

Place Places::in_whole(const Part& part) const {
  const Place& whole = places_[part.whole];
  const int64_t count = shape_of(part.value)[part.axis];
  return whole.viewed_as(whole.layout.sliced(part.axis, part.start, count));
}

}  // namespace keener
