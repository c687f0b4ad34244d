"""The same work for both libraries, on the same arrays."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import skimage.data

from bench.openvx.library import Array, Graph, Handle, aligned, call, size

WIDTH, HEIGHT = 1920, 1080
SATURATE, BILINEAR = "CONVERT_POLICY_SATURATE", "INTERPOLATION_BILINEAR"
REPLICATE = {"borderType": cv2.BORDER_REPLICATE}
WARP = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}


@dataclass
class Case:
    name: str
    build: Callable[[Graph], object]
    peer: Callable[[], object]
    # What both write, if they are defined alike but for rounding.
    result: Array | None = None


def _kept(values: Array) -> Array:
    copy = aligned(values.shape, values.dtype.type)
    copy[:] = values
    return copy


RGB = _kept(cv2.resize(skimage.data.coffee(), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC))
GREY = _kept(cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY))
NEXT = _kept(np.roll(GREY, (2, 3), (0, 1)))
SLOPES = [_kept(slope) for slope in cv2.spatialGradient(GREY)]
OUT = aligned(GREY.shape)
WIDE = [aligned(GREY.shape, np.int16) for _ in range(2)]
REALS = [aligned(GREY.shape, np.float32) for _ in range(3)]


def _node(name: str, *values: object) -> Callable[[Graph], None]:
    """A value that is a function is first called with the graph."""
    return lambda graph: graph.node(name, *(v(graph) if callable(v) else v for v in values))


def _real(value: float) -> Callable[[Graph], Handle]:
    return lambda graph: graph.scalar(np.float32(value))


def _case(name: str, values: tuple[object, ...], peer: Callable[..., object]) -> Case:
    """For a node that writes OUT, and a function that takes it as `dst`."""
    return Case(name, _node(name, *values, OUT), partial(peer, dst=OUT), OUT)


def _pixels() -> Iterator[Case]:
    pair = GREY, NEXT
    yield _case("AbsDiff", pair, partial(cv2.absdiff, *pair))
    yield _case("Add", (*pair, SATURATE), partial(cv2.add, *pair))
    yield _case("Subtract", (*pair, SATURATE), partial(cv2.subtract, *pair))
    product = *pair, _real(1 / 255), SATURATE, "ROUND_POLICY_TO_NEAREST_EVEN"
    yield _case("Multiply", product, partial(cv2.multiply, *pair, scale=1 / 255))
    yield _case("And", pair, partial(cv2.bitwise_and, *pair))
    yield _case("Or", pair, partial(cv2.bitwise_or, *pair))
    yield _case("Xor", pair, partial(cv2.bitwise_xor, *pair))
    yield _case("Not", (GREY,), partial(cv2.bitwise_not, GREY))
    blend = partial(cv2.addWeighted, GREY, 0.3, NEXT, 0.7, 0)
    yield _case("WeightedAverage", (GREY, _real(0.3), NEXT), blend)
    above = partial(cv2.threshold, GREY, 100, 255, cv2.THRESH_BINARY)
    yield _case("Threshold", (GREY, lambda graph: graph.threshold(100)), above)
    table = np.random.default_rng(0).integers(0, 256, 256, np.uint8)
    values = GREY, lambda graph: graph.filled("LUT", table, "TYPE_UINT8", size(256))
    yield _case("TableLookup", values, partial(cv2.LUT, GREY, table))
    # OpenCV has these two only for floats, which it is given ready.
    floats = [_kept(slope.astype(np.float32)) for slope in SLOPES]
    length = partial(cv2.magnitude, *floats, REALS[0])
    yield Case("Magnitude", _node("Magnitude", *SLOPES, WIDE[0]), length)
    yield Case("Phase", _node("Phase", *SLOPES, OUT), partial(cv2.phase, *floats, REALS[0]))
    wide = _kept(GREY.astype(np.int16) * 4)
    narrow = _node("ConvertDepth", wide, OUT, SATURATE, lambda graph: graph.scalar(np.int32(2)))
    yield Case("ConvertDepth", narrow, partial(cv2.convertScaleAbs, wide, OUT, 0.25), OUT)


def _colours() -> Iterator[Case]:
    colour = aligned(RGB.shape)
    yield _case("ChannelExtract", (RGB, "CHANNEL_G"), partial(cv2.extractChannel, RGB, 1))
    planes = GREY, NEXT, _kept(~GREY)
    merge = _node("ChannelCombine", *planes, None, colour)
    yield Case("ChannelCombine", merge, partial(cv2.merge, planes, colour), colour)
    yuv = _kept(cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420))
    luma, chroma = yuv[:HEIGHT], yuv[HEIGHT:]
    pairs, halves = chroma.reshape(HEIGHT // 2, -1, 2), chroma.reshape(2, HEIGHT // 2, -1)
    yield Case(
        "ColorConvert, NV12 to RGB",
        _node("ColorConvert", lambda graph: graph.image(luma, pairs, code="NV12"), colour),
        partial(cv2.cvtColor, yuv, cv2.COLOR_YUV2RGB_NV12, colour),
    )
    yield Case(
        "ColorConvert, RGB to IYUV",
        _node("ColorConvert", RGB, lambda graph: graph.image(luma, *halves, code="IYUV")),
        partial(cv2.cvtColor, RGB, cv2.COLOR_RGB2YUV_I420, yuv),
    )


def _filters() -> Iterator[Case]:
    square = np.ones((3, 3), np.uint8)
    yield _case("Box3x3", (GREY,), partial(cv2.blur, GREY, (3, 3), **REPLICATE))
    yield _case("Gaussian3x3", (GREY,), partial(cv2.GaussianBlur, GREY, (3, 3), 0, **REPLICATE))
    yield _case("Median3x3", (GREY,), partial(cv2.medianBlur, GREY, 3))
    yield _case("Dilate3x3", (GREY,), partial(cv2.dilate, GREY, square))
    yield _case("Erode3x3", (GREY,), partial(cv2.erode, GREY, square))
    slopes = partial(cv2.spatialGradient, GREY, *WIDE, **REPLICATE)
    yield Case("Sobel3x3", _node("Sobel3x3", GREY, *WIDE), slopes, WIDE[0])
    five = size(5), size(5)
    weights = np.random.default_rng(0).integers(1, 4, (5, 5), np.int16)

    def convolution(graph: Graph) -> Handle:
        made = graph.filled("Convolution", weights, *five)
        call(
            "SetConvolutionAttribute", made, "CONVOLUTION_SCALE", np.array([64], np.uint32), size(4)
        )
        return made

    correlate = partial(cv2.filter2D, GREY, -1, np.float32(weights[::-1, ::-1] / 64), **REPLICATE)
    yield _case("Convolve", (GREY, convolution), correlate)
    median = "NONLINEAR_FILTER_MEDIAN", GREY
    values = *median, lambda graph: graph.create("MatrixFromPattern", "PATTERN_BOX", *five)
    yield _case("NonLinearFilter", values, partial(cv2.medianBlur, GREY, 5))


def _geometry() -> Iterator[Case]:
    small = aligned((720, 1280))
    for name, ours, theirs in (
        ("nearest", "INTERPOLATION_NEAREST_NEIGHBOR", cv2.INTER_NEAREST_EXACT),
        ("bilinear", BILINEAR, cv2.INTER_LINEAR),
        ("area", "INTERPOLATION_AREA", cv2.INTER_AREA),
    ):
        resize = partial(cv2.resize, GREY, small.shape[::-1], small, interpolation=theirs)
        yield Case(f"ScaleImage, {name}", _node("ScaleImage", GREY, small, ours), resize, small)

    tilt = np.array([[0.9, 0.1, 20], [-0.1, 0.9, 150], [2e-5, 1e-5, 1]], np.float32)
    for name, rows, warp in ("Affine", 2, cv2.warpAffine), ("Perspective", 3, cv2.warpPerspective):
        description = tilt[:rows].T.copy(), "TYPE_FLOAT32", size(rows), size(3)
        matrix = partial(lambda kept, graph: graph.filled("Matrix", *kept), description)
        peer = partial(warp, GREY, tilt[:rows], (WIDTH, HEIGHT), **WARP)
        yield _case(f"Warp{name}", (GREY, matrix, BILINEAR), peer)

    places = _kept(np.indices((WIDTH, HEIGHT), np.float32).T @ tilt[:2, :2].T + tilt[:2, 2])

    def table(graph: Graph) -> Handle:
        made = graph.create("Remap", WIDTH, HEIGHT, WIDTH, HEIGHT)
        patch = np.array([0, 0, WIDTH, HEIGHT], np.uint32), size(places.strides[0]), places
        call(
            "CopyRemapPatch", made, *patch, "TYPE_COORDINATES2DF", "WRITE_ONLY", "MEMORY_TYPE_HOST"
        )
        return made

    remap = partial(cv2.remap, GREY, places, None, cv2.INTER_LINEAR, borderMode=WARP["borderMode"])
    yield _case("Remap", (GREY, table, BILINEAR), remap)


def _statistics() -> Iterator[Case]:
    bins = _node("Histogram", GREY, lambda graph: graph.create("Distribution", size(256), 0, 256))
    yield Case("Histogram", bins, partial(cv2.calcHist, [GREY], [0], None, [256], [0, 256]))
    yield _case("EqualizeHist", (GREY,), partial(cv2.equalizeHist, GREY))
    sums = aligned(GREY.shape, np.uint32), aligned((HEIGHT + 1, WIDTH + 1), np.int32)
    integral = partial(cv2.integral, GREY, sums[1])
    yield Case("IntegralImage", _node("IntegralImage", GREY, sums[0]), integral)
    moments = _node("MeanStdDev", GREY, _real(0), _real(0))
    yield Case("MeanStdDev", moments, partial(cv2.meanStdDev, GREY))

    def extremes(graph: Graph) -> None:
        values = [graph.scalar(np.uint8(0)) for _ in range(2)]
        places = [graph.create("Array", "TYPE_COORDINATES2D", size(1)) for _ in range(2)]
        graph.node("MinMaxLoc", GREY, *values, *places, None, None)

    yield Case("MinMaxLoc", extremes, partial(cv2.minMaxLoc, GREY))


def _pyramid(graph: Graph) -> Handle:
    return graph.create("Pyramid", size(4), ctypes.c_float(0.5), WIDTH, HEIGHT, "DF_IMAGE_U8")


def _points(graph: Graph) -> Handle:
    return graph.create("Array", "TYPE_KEYPOINT", size(100_000))


def _features() -> Iterator[Case]:
    levels = [GREY, *(aligned((HEIGHT >> level, WIDTH >> level)) for level in (1, 2, 3))]
    halve = _node("HalfScaleGaussian", GREY, levels[1], 5)
    yield Case("HalfScaleGaussian", halve, partial(cv2.pyrDown, GREY, levels[1]))
    yield Case(
        "GaussianPyramid",
        _node("GaussianPyramid", GREY, _pyramid),
        lambda: [cv2.pyrDown(levels[level], levels[level + 1]) for level in range(3)],
    )
    edges = _node("CannyEdgeDetector", GREY, lambda g: g.threshold(40, 100), 3, "NORM_L1", OUT)
    yield Case("CannyEdgeDetector", edges, partial(cv2.Canny, GREY, 40, 100, OUT))
    fast = _node("FastCorners", GREY, _real(20), 1, _points, None)
    yield Case("FastCorners", fast, partial(cv2.FastFeatureDetector.create(20).detect, GREY))
    harris = _node("HarrisCorners", GREY, _real(1e-5), _real(5), _real(0.04), 3, 3, _points, None)
    corners = partial(cv2.goodFeaturesToTrack, GREY, 0, 0.01, 5, useHarrisDetector=True)
    yield Case("HarrisCorners", harris, corners)

    starts = cv2.goodFeaturesToTrack(GREY, 1000, 0.001, 5)

    def flow(graph: Graph) -> None:
        pyramids, points = (_pyramid(graph), _pyramid(graph)), _points(graph)
        for frame, pyramid in zip((GREY, NEXT), pyramids, strict=True):
            graph.node("GaussianPyramid", frame, pyramid)
        keypoints = np.zeros((len(starts), 7), np.int32)
        keypoints[:, :2], keypoints[:, 5] = starts[:, 0], 1
        call("AddArrayItems", points, size(len(starts)), keypoints, size(keypoints.strides[0]))
        ending = "TERM_CRITERIA_BOTH", _real(0.01)(graph), graph.scalar(np.uint32(30))
        no = graph.scalar(np.int32(0), "BOOL")
        graph.node(
            "OpticalFlowPyrLK", *pyramids, points, points, _points(graph), *ending, no, size(9)
        )

    track = partial(cv2.calcOpticalFlowPyrLK, GREY, NEXT, starts, None, winSize=(9, 9), maxLevel=3)
    yield Case("OpticalFlowPyrLK, with pyramids", flow, track)


def kernels() -> Iterator[Case]:
    for family in _pixels, _colours, _filters, _geometry, _statistics, _features:
        yield from family()


def chains() -> Iterator[Case]:
    between = [aligned(GREY.shape) for _ in range(3)]

    def edges(graph: Graph) -> None:
        smooth, across, down, length = (graph.virtual() for _ in range(4))
        graph.node("Gaussian3x3", GREY, smooth)
        graph.node("Sobel3x3", smooth, across, down)
        graph.node("Magnitude", across, down, length)
        graph.node("Threshold", length, graph.threshold(100, code="S16"), OUT)

    def peer_edges() -> None:
        smooth = cv2.GaussianBlur(GREY, (3, 3), 0, between[0], **REPLICATE)
        across = cv2.Sobel(smooth, cv2.CV_32F, 1, 0, REALS[0], **REPLICATE)
        down = cv2.Sobel(smooth, cv2.CV_32F, 0, 1, REALS[1], **REPLICATE)
        cv2.compare(cv2.magnitude(across, down, REALS[2]), 100.5, cv2.CMP_GT, OUT)

    def motion(graph: Graph) -> None:
        change, smooth, moved = (graph.virtual() for _ in range(3))
        graph.node("AbsDiff", GREY, NEXT, change)
        graph.node("Gaussian3x3", change, smooth)
        graph.node("Threshold", smooth, graph.threshold(20), moved)
        graph.node("Dilate3x3", moved, OUT)

    def peer_motion() -> None:
        change = cv2.absdiff(GREY, NEXT, between[0])
        smooth = cv2.GaussianBlur(change, (3, 3), 0, between[1], **REPLICATE)
        cv2.dilate(cv2.threshold(smooth, 20, 255, cv2.THRESH_BINARY, between[2])[1], None, OUT)

    yield Case("Gaussian, Sobel, Magnitude, Threshold", edges, peer_edges, OUT)
    yield Case("AbsDiff, Gaussian, Threshold, Dilate", motion, peer_motion, OUT)
