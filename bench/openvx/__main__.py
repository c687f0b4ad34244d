"""Times OpenVX's kernels beside OpenCV's, and an imported network beside `keener bench`."""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from bench.openvx.timing import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", default="", help="cases whose names contain this")
    options = parser.parse_args()
    # Otherwise OpenCV's temporary images may be fresh pages in every call, at thrice the time.
    os.environ["GLIBC_TUNABLES"] = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={1 << 32}"
    for threads in options.threads:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(measure, threads, options.rounds, options.only).result()


if __name__ == "__main__":
    main()
