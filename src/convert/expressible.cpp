#include "convert/expressible.h"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "convert/quantized_forms.h"
#include "convert/unroll.h"
#include "formats/nnef/lower/builder.h"
#include "ops/axes.h"
#include "ops/elements.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace keener::converter {
namespace {

using nnef::shape_of;

Expr in_shape(Expansion& node, const Expr& x, const Shape& shape) {
  return x.then("Reshape", {node.list(shape)});
}

/// `first`, `first` + 1, ... in this shape.
Expr positions(Expansion& node, const Shape& shape, int64_t first = 0) {
  Integers numbers(element_count(shape));
  std::iota(numbers.begin(), numbers.end(), first);
  return node.constant(Tensor::from(shape, numbers));
}

void expand_reduction(Expansion& node) {
  const std::string& op = node.node().op;
  const Expr x = node[0].cast(DataType::float32);
  const auto reduced = [&](const char* reduction, const Expr& terms) {
    return terms.then(reduction, {node[1]}, node.attributes());
  };
  Expr result;
  if (op == "ReduceL1") result = reduced("ReduceSum", x.then("Abs"));
  if (op == "ReduceL2") result = reduced("ReduceSum", x * x).then("Sqrt");
  if (op == "ReduceSumSquare") result = reduced("ReduceSum", x * x);
  if (op == "ReduceLogSum") result = reduced("ReduceSum", x).then("Log");
  if (op == "ReduceLogSumExp") {
    Attributes keeping = node.attributes();
    keeping.set("keepdims", 1);
    // Finite, so that taking it off makes no NaN.
    const Expr top = x.then("ReduceMax", {node[1]}, keeping)
                         .then("Clip", {x.scalar(-FLT_MAX), x.scalar(FLT_MAX)});
    const Expr sums = reduced("ReduceSum", (x - top).then("Exp"));
    result = sums.then("Log") + top.reshaped_like(sums);
  }
  node.give(0, result.cast(node[0].type()));
}

/// Scalars would keep the fraction.
void expand_on_integers(Expansion& node) {
  if (!is_integer(node[0].type())) return;
  const std::string& op = node.node().op;
  const Expr second = op == "ReduceMean" ? node[1] : node[1].cast(DataType::float32);
  node.give(
      0,
      node[0].cast(DataType::float32).then(op, {second}, node.attributes()).cast(node[0].type()));
}

void expand_mod(Expansion& node) {
  const Expr x = node[0].cast(DataType::float32);
  const Expr y = node[1].cast(DataType::float32);
  const Expr ratio = x / y;
  const Expr whole = node.attributes().flag("fmod")
                         ? ratio.then("Sign") * ratio.then("Abs").then("Floor")
                         : ratio.then("Floor");
  const std::string caveat =
      "NNEF has no remainder, so it is x - y * floor(x / y), which loses the quotient's digits and "
      "is NaN for an infinite y";
  node.give(0, x.then("Sub", {whole * y}, {{"caveat", caveat}}).cast(node[0].type()));
}

void expand_near_zero(Expansion& node) {
  const Attributes caveat{
      {"caveat", std::string("NNEF has no log1p or expm1, so they lose digits near zero")}};
  const Expr x = node[0];
  node.give(0, node.node().op == "Log1p" ? (x + 1).then("Log", {}, caveat)
                                         : x.then("Exp", {}, caveat) - 1);
}

void expand_is_infinite(Expansion& node) {
  const Expr x = node[0].cast(DataType::float32);
  const auto bound = [&](const char* side) {
    return node.attributes().flag(side, true) ? FLT_MAX : INFINITY;
  };
  node.give(0, x.then("Greater", {x.scalar(bound("detect_positive"))})
                   .then("Or", {x.then("Less", {x.scalar(-bound("detect_negative"))})}));
}

void expand_last_extreme(Expansion& node) {
  Attributes attributes = node.attributes();
  if (!attributes.flag("select_last_index")) return;
  attributes.erase("select_last_index");
  const int64_t axis = normalize_axis(attributes.integer("axis", 0), node[0].rank());
  const Expr from_end =
      node[0].sliced(axis, -1, INT64_MIN, -1).then(node.node().op, {}, attributes);
  node.give(0, from_end.scalar(static_cast<double>(shape_of(node[0])[axis] - 1)) - from_end);
}

void expand_lp_pool(Expansion& node) {
  Attributes attributes = node.attributes();
  if (attributes.flag("ceil_mode")) return;
  const auto power = static_cast<double>(attributes.integer("p", 2));
  attributes.set("count_include_pad", 1);
  const Expr x = node[0];
  const Expr sums =
      x.then("Abs").then("Pow", {x.scalar(power)}).then("AveragePool", {}, attributes) *
      static_cast<double>(element_count(attributes.get<Integers>("kernel_shape")));
  node.give(0, sums.then("Pow", {x.scalar(1 / power)}));
}

void expand_blocks(Expansion& node) {
  const Shape in = shape_of(node[0]);
  const int64_t side = node.attributes().get<int64_t>("blocksize");
  const bool is_channel_first = node.attributes().text("mode", "DCR") == "CRD";
  if (node.node().op == "SpaceToDepth") {
    const Expr blocks =
        in_shape(node, node[0], {in[0], in[1], in[2] / side, side, in[3] / side, side});
    const Integers order =
        is_channel_first ? Integers{0, 1, 3, 5, 2, 4} : Integers{0, 3, 5, 1, 2, 4};
    return node.give(
        0, in_shape(node, blocks.transposed(order), {in[0], -1, in[2] / side, in[3] / side}));
  }
  const Expr blocks = is_channel_first
                          ? in_shape(node, node[0], {in[0], -1, side, side, in[2], in[3]})
                                .transposed({0, 1, 4, 2, 5, 3})
                          : in_shape(node, node[0], {in[0], side, side, -1, in[2], in[3]})
                                .transposed({0, 3, 4, 1, 5, 2});
  node.give(0, in_shape(node, blocks, {in[0], -1, in[2] * side, in[3] * side}));
}

void expand_matrix_transpose(Expansion& node) {
  AxisOrder order = row_major_order(node[0].rank());
  if (order.size() >= 2) std::swap(order.back(), order[order.size() - 2]);
  node.give(0, node[0].transposed(order));
}

Expr counted_from_start(const Expr& indices, const Expr& sizes) {
  return indices.then("Less", {indices.scalar(0)}).then("Where", {indices + sizes, indices});
}

/// As a Gather of rows.
void expand_gather_nd(Expansion& node) {
  const Shape data = shape_of(node[0]);
  const Shape given = shape_of(node[1]);
  const int64_t batch_axes = node.attributes().integer("batch_dims", 0);
  const Shape picked(data.begin() + batch_axes, data.begin() + batch_axes + given.back());
  Shape batch(given.begin(), given.begin() + batch_axes);
  batch.resize(given.size() - 1, 1);
  const Expr indices = counted_from_start(node[1].cast(DataType::int64), node.list(picked));
  const Expr rows =
      (indices * node.list(Layout::dense(picked).strides)).reduced("ReduceSum", {-1}, false) +
      positions(node, batch) * static_cast<double>(element_count(picked));
  Shape table(data.begin() + batch_axes + given.back(), data.end());
  table.insert(table.begin(), -1);
  node.give(0, in_shape(node, node[0], table).then("Gather", {rows}));
}

void expand_gather_elements(Expansion& node) {
  const Layout data = Layout::dense(shape_of(node[0]));
  const Shape given = shape_of(node[1]);
  const int64_t axis = normalize_axis(node.attributes().integer("axis", 0), node[0].rank());
  Expr offsets = counted_from_start(node[1].cast(DataType::int64), node.list({data.shape[axis]})) *
                 static_cast<double>(data.strides[axis]);
  for (int64_t other = 0; other < node[0].rank(); ++other) {
    Shape along(given.size() - other, 1);
    along[0] = given[other];
    if (other != axis)
      offsets = offsets + positions(node, along) * static_cast<double>(data.strides[other]);
  }
  node.give(0, in_shape(node, node[0], {-1}).then("Gather", {offsets}));
}

/// With constant indices, scattering the positions folds into a table to gather by.
void expand_scatter(Expansion& node) {
  if (node.attributes().text("reduction", "none") != "none" || !node.is_constant(1) ||
      (node.is_constant(0) && node.is_constant(2))) {
    return;
  }
  const Shape data = shape_of(node[0]);
  const Expr sources =
      positions(node, data)
          .then(node.node().op, {node[1], positions(node, shape_of(node[2]), element_count(data))},
                node.attributes());
  const Expr both = in_shape(node, node[0], {-1}).joined(0, {in_shape(node, node[2], {-1})});
  node.give(0, both.then("Gather", {sources}));
}

void expand_triangle(Expansion& node) {
  const Shape shape = shape_of(node[0]);
  const Expr diagonals =
      positions(node, {shape.back()}) - positions(node, {shape[shape.size() - 2], 1});
  const Expr first = node[1] ? node[1].cast(DataType::int64).reshaped({}) : diagonals.scalar(0);
  const Expr is_kept = diagonals.then(
      node.attributes().flag("upper", true) ? "GreaterOrEqual" : "LessOrEqual", {first});
  node.give(0, is_kept.then("Where", {node[0], node[0].scalar(0)}));
}

/// As a padded window over the whole axis.
void expand_cumulative_sum(Expansion& node) {
  const Tensor given = node[1].info().tensor;
  if (!given) return;
  const Shape shape = shape_of(node[0]);
  const auto [outer, size, inner] = AroundAxis::of(shape, widen<int64_t>(given)[0]);
  const bool is_reversed = node.attributes().flag("reverse");
  const int64_t skipped = node.attributes().flag("exclusive") ? 1 : 0;
  const int64_t padding = size - 1 + skipped;
  const Expr x = in_shape(node, node[0].cast(DataType::float32), {outer, 1, size, inner});
  const Expr ones = x.scalar(1).then("Expand", {node.list({1, 1, size, 1})});
  const Expr sums =
      x.then("Conv", {ones},
             {{"pads", is_reversed ? Integers{0, 0, padding, 0} : Integers{padding, 0, 0, 0}}});
  const int64_t first = is_reversed ? skipped : 0;
  node.give(0, in_shape(node, sums.sliced(2, first, first + size), shape).cast(node[0].type()));
}

struct Rewording {
  std::string_view op;
  void (*expand)(Expansion&);
};

constexpr auto rewordings = std::to_array<Rewording>({
    {"ArgMax", expand_last_extreme},
    {"ArgMin", expand_last_extreme},
    {"CumSum", expand_cumulative_sum},
    {"DepthToSpace", expand_blocks},
    {"Div", expand_on_integers},
    {"Expm1", expand_near_zero},
    {"GatherElements", expand_gather_elements},
    {"GatherND", expand_gather_nd},
    {"IsInf", expand_is_infinite},
    {"Log1p", expand_near_zero},
    {"LpPool", expand_lp_pool},
    {"MatrixTranspose", expand_matrix_transpose},
    {"Mod", expand_mod},
    {"Pow", expand_on_integers},
    {"Recurrence", unroll_recurrence},
    {"ReduceL1", expand_reduction},
    {"ReduceL2", expand_reduction},
    {"ReduceLogSum", expand_reduction},
    {"ReduceLogSumExp", expand_reduction},
    {"ReduceMean", expand_on_integers},
    {"ReduceSumSquare", expand_reduction},
    {"ScatterElements", expand_scatter},
    {"ScatterND", expand_scatter},
    {"SpaceToDepth", expand_blocks},
    {"Trilu", expand_triangle},
});

void reword(Graph& graph) {
  Rewriter::apply(graph, [](Rewriter& rewriter, const Node& node) {
    const auto* found = std::ranges::find(rewordings, node.op, &Rewording::op);
    const auto is_settled = [&](ValueId id) {
      return id == no_value || has_fixed_shape(rewriter.info(id));
    };
    const auto is_empty = [&](ValueId id) {
      return id != no_value && product(rewriter.info(id).shape) == 0;
    };
    if (found != rewordings.end() && std::ranges::all_of(node.inputs, is_settled) &&
        std::ranges::all_of(node.outputs, is_settled) && !is_empty(node.inputs[0]) &&
        !is_empty(node.outputs[0])) {
      rewriter.expand(node, found->expand);
    }
    return Rewriter::Replacement();
  });
}

}  // namespace

void make_expressible(Graph& graph) {
  for (const auto pass : {dequantize_qlinear_layers, fold_constants, widen_halves, reword,
                          dequantize_the_rest, fold_constants, merge_duplicates, remove_detours,
                          fuse_layer_norm, fuse_activations, fuse_attention}) {
    pass(graph);
  }
}

}  // namespace keener::converter
