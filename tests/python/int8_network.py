"""A small network, and its int8 forms as ONNX Runtime's quantiser writes them."""

import numpy as np
import onnx
from onnx_models import floats, parse
from onnxruntime import quantization

IMAGES = floats(2, 3, 20, 20)


def network():
    """A stem, a residual block with a depthwise layer, two branches, and a classifier."""
    shapes = {"stem": (16, 3, 3, 3), "wide": (32, 16, 1, 1), "each": (32, 1, 3, 3)}
    shapes |= {"narrow": (16, 32, 1, 1), "side": (8, 16, 3, 3), "last": (10, 24)}
    weights = {name: floats(*s) / np.float32(np.sqrt(np.prod(s[1:]))) for name, s in shapes.items()}
    biases = {f"{name}_bias": floats(shape[0]) / 4 for name, shape in shapes.items()}
    return parse(
        """g (float[2, 3, 20, 20] x) => (float[2, 10] y) {
            a = Conv<pads = [1, 1, 1, 1]>(x, stem, stem_bias)  b = Relu(a)
            c = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(b)
            d = Conv(c, wide, wide_bias)  e = Relu(d)
            f = Conv<group = 32, pads = [1, 1, 1, 1]>(e, each, each_bias)  g = Sigmoid(f)
            h = Conv(g, narrow, narrow_bias)  i = Add(h, c)  j = Relu(i)
            k = Conv(j, side, side_bias)  l = AveragePool<kernel_shape = [3, 3]>(j)
            m = Concat<axis = 1>(k, l)  n = GlobalAveragePool(m)  o = Flatten(n)
            y = Gemm<transB = 1>(o, last, last_bias)
        }""",
        **weights,
        **biases,
    )


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self._feeds = iter([{"x": IMAGES}])

    def get_next(self):
        return next(self._feeds, None)


def statically_quantized(**settings):
    quantization.quantize_static(network(), "model.onnx", Samples(), **settings)
    return onnx.load("model.onnx")
