"""The formulas of NNEF 1.0.5, item by item, for what Khronos's interpreter lacks."""

import itertools
import math

import numpy as np


def item(x, index, border, fill=0.0):
    """Of the extended input. None where the border is ignored."""
    inside = []
    for i, size in zip(index, x.shape, strict=True):
        if 0 <= i < size:
            inside.append(i)
        elif border in ("constant", "ignore"):
            return fill if border == "constant" else None
        elif border == "replicate":
            inside.append(min(max(i, 0), size - 1))
        elif border == "reflect":
            inside.append(-i if i < 0 else 2 * size - 2 - i)
        else:
            inside.append(-i - 1 if i < 0 else 2 * size - 1 - i)
    return x[tuple(inside)]


def tabulated(shape, function, dtype=np.float32):
    return np.array([function(index) for index in np.ndindex(*shape)], dtype).reshape(shape)


class Window:
    """Its padding is explicit."""

    def __init__(self, size, padding, stride, dilation, border="constant"):
        self.size, self.padding, self.stride, self.dilation = size, padding, stride, dilation
        self.border = border
        self.axes = list(zip(size, padding, stride, dilation, strict=True))

    def text(self, first=0):
        return (
            f"border = '{self.border}', padding = {self.padding[first:]}, "
            f"stride = {self.stride[first:]}, dilation = {self.dilation[first:]}"
        )

    def down(self, shape):
        return [
            (p + n + q - (f - 1) * d - 1) // s + 1
            for n, (f, (p, q), s, d) in zip(shape, self.axes, strict=True)
        ]

    def up(self, shape):
        return [
            (n - 1) * s + (f - 1) * d + 1 - p - q
            for n, (f, (p, q), s, d) in zip(shape, self.axes, strict=True)
        ]

    def taps(self):
        return list(np.ndindex(*self.size))

    def place(self, index, tap):
        return [
            i * s + j * d - p for i, j, (_, (p, _), s, d) in zip(index, tap, self.axes, strict=True)
        ]

    def source(self, index, tap):
        """The down-scaled position whose tap falls on this up-scaled one, if there is one."""
        parts = [
            divmod(i + p - j * d, s)
            for i, j, (_, (p, _), s, d) in zip(index, tap, self.axes, strict=True)
        ]
        return None if any(rest for _, rest in parts) else [whole for whole, _ in parts]

    def items(self, x, index):
        return [item(x, self.place(index, tap), self.border) for tap in self.taps()]

    def reduce(self, x, function, dtype=np.float32):
        return tabulated(self.down(x.shape), lambda i: function(self.items(x, i)), dtype)

    def spread(self, x, weights, shape=None):
        def total(index):
            pairs = [(self.source(index, tap), tap) for tap in self.taps()]
            return sum((item(x, at, self.border) or 0) * weights[j] for at, j in pairs if at)

        return tabulated(shape or self.up(x.shape), total)


def present(items):
    return [value for value in items if value is not None]


def first_maximum(items):
    return items.index(max(present(items)))


def conv(x, filters, window):
    """The window is over the spatial axes."""

    def plane(image, kernel):
        return window.reduce(image, lambda items: np.dot(items, kernel.ravel()))

    return np.array([[sum(map(plane, image, own)) for own in filters] for image in x])


def deconv(x, filters, window):
    by_output = filters.swapaxes(0, 1)
    return np.array([[sum(map(window.spread, image, own)) for own in by_output] for image in x])


def sample(x, index, window):
    return tabulated(index.shape, lambda i: window.items(x, i)[index[i]])


def desample(x, index, window):
    y = np.zeros(window.up(x.shape), np.float32)
    for i in np.ndindex(*x.shape):
        place = window.place(i, window.taps()[index[i]])
        if item(y, place, "ignore") is not None:
            y[tuple(place)] += x[i]
    return y


def pad(x, padding, border, fill):
    shape = [p + n + q for n, (p, q) in zip(x.shape, padding, strict=True)]
    return tabulated(
        shape,
        lambda i: item(x, [j - p for j, (p, _) in zip(i, padding, strict=True)], border, fill),
    )


def interpolated(plane, point, border):
    corners = [[(math.floor(p), 1 - p % 1), (math.floor(p) + 1, p % 1)] for p in point]
    return sum(
        math.prod(share for _, share in corner) * item(plane, [i for i, _ in corner], border)
        for corner in itertools.product(*corners)
    )


def coordinate(i, length, count, method):
    if method == "aligned":
        return i * (length - 1) / max(count - 1, 1)
    return (i + 0.5) * length / count - 0.5 if method == "symmetric" else i * length / count


def upsample(x, factors, method, border):
    def value(i):
        axes = zip(i[2:], x.shape[2:], factors, strict=True)
        return interpolated(x[i[:2]], [coordinate(j, n, n * f, method) for j, n, f in axes], border)

    return tabulated([*x.shape[:2], *np.multiply(x.shape[2:], factors)], value)


def roi_resample(x, rois, batches, size, method):
    def value(i):
        begins, ends = np.split(rois[i[0]].astype(float), 2)
        axes = zip(i[2:], begins, ends, size, strict=True)
        point = [begin + coordinate(j, end - begin, n, method) for j, begin, end, n in axes]
        return interpolated(x[batches.flat[i[0]], i[1]], point, "replicate")

    return tabulated([len(rois), x.shape[1], *size], value)


def roi_pool(x, rois, batches, size, function):
    def value(i):
        begins, ends = np.split(np.floor(rois[i[0]] + 0.5).astype(int), 2)
        starts = begins + np.multiply(i[2:], (ends - begins) // size)
        cell = map(slice, starts, starts - (begins - ends) // size)
        return function(x[(batches.flat[i[0]], i[1], *cell)])

    return tabulated([len(rois), x.shape[1], *size], value)
