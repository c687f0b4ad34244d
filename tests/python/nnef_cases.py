"""A call of each standard operation. One with no expected results is for Khronos's interpreter."""

from dataclasses import dataclass

import nnef_formulas as formulas
import numpy as np
from nnef_formulas import Window, present
from onnx_models import floats

BORDERS = ["constant", "replicate", "reflect", "reflect-even"]
METHODS = ["symmetric", "asymmetric", "aligned"]


@dataclass
class Case:
    call: str
    inputs: dict
    expected: list | None
    targets: str

    @property
    def body(self):
        return f"{self.targets} = {self.call};"

    @property
    def outputs(self):
        return self.targets.strip("[]")


CASES = []


def add(call, expected=None, targets="y", **inputs):
    if isinstance(expected, np.ndarray):
        expected = [expected]
    CASES.append(Case(call, inputs, expected, targets))


def add_elementwise():
    x, other, row = floats(2, 3, 4), floats(2, 3, 4, seed=1), floats(2, 1)
    anywhere = "copy neg rcp exp sin cos tan sinh cosh tanh atan asinh abs sign floor ceil round"
    for name in f"{anywhere} sqr rsqr sigmoid relu gelu silu softplus elu selu".split():
        add(f"{name}(x)", x=x)
    for name in "log log2 sqrt rsqrt acosh".split():
        add(f"{name}(x)", x=abs(x) + 1)
    for name in "asin acos atanh".split():
        add(f"{name}(x)", x=np.tanh(x) * 0.9)
    for name in "add sub mul div min max lt gt le ge eq ne prelu".split():
        add(f"{name}(x, z)", x=x.round() + 0.5, z=other.round() + 0.5)
        add(f"{name}(x, z)", x=x, z=row)
        add(f"{name}(x, 0.25)", x=x)
    add("pow(x, z)", x=abs(x), z=row)
    add("sub(x, z)", x=floats(2, 1, 4), z=floats(1, 3, 1))
    add("prelu(x, z)", np.where(row < 0, row * x[0, :2], row), x=row, z=x[0, :2])
    add("ne(x, x)", np.array([True, False]), x=np.float32([np.nan, 1]))
    add("round(x)", np.float32([-1, 0, 1, 3]), x=np.float32([-1.5, -0.5, 0.5, 2.5]))
    add("not(x)", x=x > 0)
    add("and(x, z)", x=x > 0, z=other > 0)
    add("or(x, z)", x=x > 0, z=row > 0)
    add("select(c, x, 2.0)", np.where(row[..., None] > 0, x, 2), c=row > 0, x=x)
    add("select(c, x, z)", c=x > 0, x=x > 1, z=other > 0)
    for arguments in ["-0.5, 0.5", "0.5, -0.5", "z, 0.5"]:
        add(f"clamp(x, {arguments})", x=x, z=row)
    for call in ["leaky_relu(x, alpha = 0.3)", "elu(x, alpha = 0.3)", "softabs(x, epsilon = 0.1)"]:
        add(call, x=x)
    add("selu(x, alpha = 0.3, lambda = 2.0)", x=x)
    add("add_n([x, z, x])", 2 * x + other, x=x, z=other)
    add("copy_n(x, times = 2)", [x, x], "[y, v]", x=x)
    add("cast<integer>(x)", np.floor(x * 3).astype(np.int64), x=x * 3)
    add("cast<scalar>(x)", x=x > 0)
    add("cast<logical>(x)", x=(x * 2).astype(np.int64))
    add("x + constant(shape = [2], value = [1.0, 2.0])", x=x)
    add("concat([x, constant(shape = [2, 2], value = [7.0])], axis = 1)", x=row)


def add_reductions():
    x = floats(2, 3, 4, 5)
    for axes in [[1], [0, 2], [3, 1, 2], []]:
        for name in "sum_reduce max_reduce min_reduce mean_reduce".split():
            add(f"{name}(x, axes = {axes})", x=x)
        add(f"sum_reduce(x, axes = {axes}, normalize = true)", x=x)
        add(f"all_reduce(x, axes = {axes})", x=x > -1.5)
        add(f"any_reduce(x, axes = {axes})", x=x > 1.5)
        add(f"moments(x, axes = {axes})", targets="y, v", x=x)
        add(f"l1_normalization(x, axes = {axes}, bias = 0.1, epsilon = 2.0)", x=x)
        add(f"l2_normalization(x, axes = {axes}, bias = 0.1, epsilon = 1.0)", x=x)
    for name in ["argmax", "argmin"]:
        add(f"{name}_reduce(x, axes = [2])", x=x.round())
        rows = getattr(x.transpose(0, 2, 1, 3).reshape(2, 4, 15), name)(2)
        add(f"{name}_reduce(x, axes = [3, 1])", rows.reshape(2, 1, 4, 1), x=x)
    add("softmax(x)", x=x)
    add("softmax(x, axes = [1, 3])", np.exp(x) / np.exp(x).sum((1, 3), keepdims=True), x=x)
    for size in [[1, 3, 1, 1], [1, 1, 2, 3]]:
        add(f"local_response_normalization(x, size = {size}, alpha = 0.5, beta = 0.75)", x=x)
        add(f"local_response_normalization(x, size = {size}, beta = 0.6, bias = 2.0)", x=x)
        add(f"local_mean_normalization(x, size = {size})", x=x)
        for kind in ["variance", "contrast"]:
            add(f"local_{kind}_normalization(x, size = {size}, bias = 0.1, epsilon = 0.8)", x=x)
    by_channel = {name: abs(floats(1, 3, seed=seed)) for seed, name in enumerate("abcd")}
    add("batch_normalization(x, a, b, c, d, epsilon = 0.1)", x=x, **by_channel)


def add_shapes():
    x = floats(2, 6, 1, 4)
    for call in [
        "reshape(x, shape = [0, -1])",
        "reshape(x, shape = [2, -1], axis_start = 1, axis_count = 2)",
        "reshape(x, shape = [1], axis_start = 4)",
        "squeeze(x, axes = [2])",
        "unsqueeze(x, axes = [0, 5])",
        "transpose(x, axes = [1, 2, 0])",
        "concat([x, x * 2.0], axis = 3)",
        "stack([x, x * 2.0], axis = 4)",
        "slice(x, axes = [1, 3], begin = [1, -3], end = [0, -1])",
        "slice(x, axes = [1, 3], begin = [1, 3], end = [99, 0], stride = [2, -1])",
        "slice(x, axes = [1], begin = [-1], end = [-99], stride = [-2])",
        "tile(x, repeats = [2, 1, 3, 2])",
        "tile(x, repeats = [1, 1, 3, 1])",
    ]:
        add(call, x=x)
    add("split(x, axis = 1, ratios = [1, 2])", targets="[y, v]", x=x)
    add("unstack(x, axis = 0)", targets="[y, v]", x=x)
    add("gather(x, i, axis = 1)", x=x, i=np.array([[5, 0], [2, 2]]))
    padding = [(0, 0), (2, -5), (0, 0), (-1, 3)]
    for border in BORDERS:
        call = f"border = '{border}', value = 1.5)"
        add(f"pad(x, padding = [(1, 0), (2, 3), (0, 0), (0, 1)], {call}", x=x)
        add(f"pad(x, padding = {padding}, {call}", formulas.pad(x, padding, border, 1.5), x=x)


def add_products():
    x, w, b = floats(2, 4, 7, 6), floats(6, 4, 3, 2), floats(1, 6)
    for settings in [
        "",
        ", stride = [2, 3]",
        ", padding = [(0, 2), (1, 0)], dilation = [2, 1], stride = [1, 2]",
        ", padding = [(-1, 0), (1, -1)]",
    ]:
        add(f"conv(x, w, b{settings})", x=x, w=w, b=b)
        add(f"deconv(x, w, b{settings})", x=x, w=w.reshape(4, 6, 3, 2), b=b)
        planes = {"p": floats(4, 1, 3, 2), "b": b}
        add(f"separable_conv(x, p, w, b{settings})", x=x, w=floats(6, 4, 1, 1), **planes)
        planes["p"] = floats(6, 1, 3, 2)
        add(f"separable_deconv(x, p, w, b{settings})", x=x, w=floats(4, 6, 1, 1), **planes)
    add("conv(x, w, 0.5, groups = 2)", x=x, w=floats(6, 2, 3, 3))
    add("conv(x, w, groups = 0)", x=x, w=floats(8, 1, 3, 3))
    add("conv(x, w, stride = [2])", x=x[:, :, 0], w=w[:, :, 0])
    add("conv(x, w)", x=floats(1, 2, 3, 4, 5), w=floats(3, 2, 2, 3, 2))
    add("conv(x, w)", x[..., 0, 0] @ w[..., 0, 0].T, x=x[..., 0, 0], w=w[..., 0, 0])
    add("deconv(x, w, groups = 2)", x=x, w=floats(4, 3, 3, 3))
    add("deconv(x, w, stride = [3, 3])", x=x, w=floats(4, 3, 1, 2))
    add("deconv(x, w, stride = [2, 2], output_shape = [2, 3, 13, 12])", x=x, w=floats(4, 3, 3, 3))
    add("deconv(x, w, groups = 0, output_shape = [2, 2, 7, 6])", x=x, w=floats(4, 1, 3, 3))
    for border in BORDERS[1:]:
        window = Window([3, 2], [(2, 1), (1, -1)], [2, 1], [1, 2], border)
        add(f"conv(x, w, {window.text()})", formulas.conv(x, w, window), x=x, w=w)
        turned = w.reshape(4, 6, 3, 2)
        add(f"deconv(x, w, {window.text()})", formulas.deconv(x, turned, window), x=x, w=turned)
    a = floats(2, 3, 3)
    for left, right in [("false", "false"), ("true", "false"), ("false", "true"), ("true", "true")]:
        add(f"matmul(a, z, transposeA = {left}, transposeB = {right})", a=a, z=a[::-1] * 2)
    add("matmul(a, z)", a @ a[:1], a=a, z=a[:1])
    add("linear(x, w, b)", x=floats(3, 4), w=floats(6, 4), b=b)
    add(
        "linear(x, w, b)", floats(3, 4) @ floats(6, 4).T + b, x=floats(3, 4), w=floats(6, 4), b=b[0]
    )


def add_windows(x, window):
    settings = f"size = {window.size}, {window.text()}"
    index = window.reduce(x, formulas.first_maximum, np.int64)
    greatest = window.reduce(x, lambda items: max(present(items)))
    mean = window.reduce(x, lambda items: np.mean(present(items)))
    add(f"max_pool(x, {settings})", greatest, x=x)
    add(f"avg_pool(x, {settings})", mean, x=x)
    add(f"box(x, {settings})", window.reduce(x, lambda items: sum(present(items))), x=x)
    add(f"argmax_pool(x, {settings})", index, x=x)
    add(f"max_pool_with_index(x, {settings})", [greatest, index], "y, v", x=x)
    add(f"debox(x, {settings})", window.spread(mean, np.ones(window.size)), x=mean)
    if window.border != "ignore":
        chosen = (index + 1) % np.prod(window.size)
        add(f"sample(x, i, {settings})", formulas.sample(x, chosen, window), x=x, i=chosen)
    if window.border == "constant":
        add(f"desample(x, i, {settings})", formulas.desample(mean, index, window), x=mean, i=index)


def add_pools():
    x = floats(3, 4, 7, 6) - 0.5
    for border in [*BORDERS, "ignore"]:
        spatial = [(0, 0), (0, 0), (1, 2), (1, 0)]
        add_windows(x, Window([1, 1, 3, 2], spatial, [1, 1, 2, 1], [1, 1, 1, 2], border))
        everywhere = [(1, 0), (1, 1), (0, 0), (-1, 1)]
        add_windows(x, Window([2, 3, 1, 2], everywhere, [1, 2, 3, 1], [1] * 4, border))
        add_windows(x[0, 0], Window([2, 3], [(1, 0), (3, 1)], [2, 1], [1, 2], border))
    for border in ["constant", "ignore"]:
        settings = f"size = [1, 2, 3, 2], stride = [1, 1, 2, 2], border = '{border}'"
        for name in ["max_pool", "avg_pool", "rms_pool", "box", "debox"]:
            add(f"{name}(x, {settings})", x=x)
        add(f"box(x, {settings}, normalize = true)", x=x)
    call = "debox(x, size = [3], stride = [2], padding = [(0, 0)], normalize = true"
    add(f"{call})", np.float32([2, 2, 6, 4, 4]) / 3, x=np.float32([2, 4]))
    add(f"{call}, border = 'ignore')", np.float32([2, 2, 3, 4, 4]), x=np.float32([2, 4]))


def add_resampling():
    x = floats(2, 3, 4, 6)
    for name in ["nearest_downsample", "area_downsample", "nearest_upsample"]:
        add(f"{name}(x, factor = [2, 3])", x=x)
    for method in METHODS:
        for border in BORDERS:
            settings = f"method = '{method}', border = '{border}')"
            expected = formulas.upsample(x, [3, 2], method, border)
            add(f"multilinear_upsample(x, factor = [3, 2], {settings}", expected, x=x)
            if method != "aligned" and border in BORDERS[:2]:
                add(f"multilinear_upsample(x, factor = [2, 2], {settings}", x=x)


def add_regions():
    rois = np.float32([[0, 0, 8, 9], [1.2, 2.6, 6.4, 6.5], [3, 4, 5, 5]])
    inputs = {"x": floats(2, 3, 8, 9), "r": rois, "b": np.array([[1], [0], [1]])}
    for kind, function in [("avg", np.mean), ("max", np.max)]:
        expected = formulas.roi_pool(*inputs.values(), [3, 2], function)
        add(f"{kind}_roi_pool(x, r, b, output_size = [3, 2])", expected, **inputs)
        points = formulas.roi_resample(*inputs.values(), [6, 6], "symmetric")
        expected = function(points.reshape(3, 3, 3, 2, 2, 3), (3, 5))
        call = f"{kind}_roi_align(x, r, b, output_size = [3, 2], sampling_rate = [2, 3])"
        add(call, expected, **inputs)
    for method in METHODS:
        expected = formulas.roi_resample(*inputs.values(), [4, 5], method)
        add(f"roi_resample(x, r, b, output_size = [4, 5], method = '{method}')", expected, **inputs)


def add_quantizations():
    x = floats(3, 20) * 2
    add("linear_quantize(x, -1.0, z, bits = 3)", x=x, z=np.float32([1, 2, 3]))
    add("logarithmic_quantize(x, 3.0, bits = 2)", x=x)
    for lowest, highest in [(0, 15), (-8, 7), (-7, 7)]:
        settings = f"bits = 4, signed = {lowest < 0}, symmetric = {lowest == -7})".lower()
        add(f"min_max_linear_quantize(x, -1.5, 2.0, {settings}", x=x)
        # Khronos's parser applies a minus sign to all that follows, and so misreads the bounds.
        expected = (np.clip(np.floor(x * 4 + 0.5) + 2, lowest, highest) - 2) / 4
        add(f"zero_point_linear_quantize(x, 2, 0.25, {settings}", expected, x=x)


for add_family in [
    add_elementwise,
    add_reductions,
    add_shapes,
    add_products,
    add_pools,
    add_resampling,
    add_regions,
    add_quantizations,
]:
    add_family()
