"""The example runs on a local cluster of two nodes, whose workers keep to their CPUs."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import ray
from command import DEMO_MODEL, PROJECT
from ray.cluster_utils import Cluster

import keener

ROWS = 20_000
# One for a worker, and one for reading and writing.
NODE_CPUS = 2


@pytest.fixture(scope="module")
def cluster():
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    nodes = Cluster()
    for _ in range(2):
        nodes.add_node(num_cpus=NODE_CPUS, object_store_memory=1 << 28, include_dashboard=False)
    ray.init(address=nodes.address)
    yield nodes
    ray.shutdown()
    nodes.shutdown()


@pytest.fixture(scope="module")
def images():
    return np.random.default_rng(0).random((ROWS, 1, 28, 28), np.float32)


@pytest.fixture(scope="module")
def rows(cluster, images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    parts = [
        {"id": ids, "image": images[ids]}
        for ids in np.array_split(np.arange(ROWS), indices_or_sections=8)
    ]
    ray.data.from_items(parts).map_batches(
        lambda batch: {name: column[0] for name, column in batch.items()}, batch_size=1
    ).write_parquet(str(folder))
    return folder


def children_of(process_id):
    for task in Path(f"/proc/{process_id}/task").iterdir():
        yield from map(int, (task / "children").read_text().split())


def note_workers(cluster, seen):
    """For each node: those of its processes that have loaded Keener, and their Keener threads."""
    for node in cluster.list_all_nodes():
        with suppress(FileNotFoundError, ProcessLookupError):
            for worker in children_of(node.all_processes["raylet"][0].process.pid):
                if "keener/_engine" not in Path(f"/proc/{worker}/maps").read_text():
                    continue
                names = [file.read_text() for file in Path(f"/proc/{worker}/task").glob("*/comm")]
                threads = 1 + names.count("keener\n")
                seen[node.node_id][worker] = max(seen[node.node_id].get(worker, 0), threads)


@pytest.mark.parametrize(("workers", "cpus"), [(2, 1), (1, 2)])
def test_the_example(cluster, images, rows, workers, cpus):
    if cpus > len(os.sched_getaffinity(0)):
        pytest.skip("this machine has one CPU")
    results = Path("results").absolute()
    command = [sys.executable, PROJECT / "examples/ray/predict.py", shutil.copy(DEMO_MODEL, ".")]
    command += [rows, results, f"--workers={workers}", f"--cpus={cpus}"]
    seen = defaultdict(dict)
    with subprocess.Popen(command, env=os.environ | {"RAY_ADDRESS": cluster.address}) as driver:
        while driver.poll() is None:
            note_workers(cluster, seen)
            time.sleep(0.1)
    assert driver.returncode == 0
    assert [list(threads.values()) for threads in seen.values()] == [[cpus]] * workers

    found = ray.data.read_parquet(str(results)).take_batch(2 * ROWS)
    order = np.argsort(found["id"])
    np.testing.assert_array_equal(found["id"][order], np.arange(ROWS))
    expected = keener.InferenceSession(DEMO_MODEL).run(None, {"image": images})[0]
    np.testing.assert_array_equal(found["logits"][order], expected)
