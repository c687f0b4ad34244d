"""Runs a model on every row of a Parquet data set, on a Ray cluster.

A column is an input of the same name, without the batch axis. The outputs take the inputs' place.
"""

import argparse
from pathlib import Path
from typing import Any

import ray
from numpy.typing import NDArray

import keener

Batch = dict[str, NDArray[Any]]


class Predictor:
    """Ray pickles the session into each worker, so only the driver needs the model's file."""

    def __init__(self, session: keener.InferenceSession) -> None:
        self._session = session

    def __call__(self, batch: Batch) -> Batch:
        feeds = {port.name: batch.pop(port.name) for port in self._session.get_inputs()}
        names = [port.name for port in self._session.get_outputs()]
        return batch | dict(zip(names, self._session.run(names, feeds), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("rows", help="a Parquet file or folder that every node can read")
    parser.add_argument("results", help="a folder that every node can write")
    parser.add_argument("--workers", type=int, default=1, help="default: 1")
    parser.add_argument("--cpus", type=int, default=1, help="for each worker; default: 1")
    parser.add_argument("--batch", type=int, default=64, help="rows in a run; default: 64")
    arguments = parser.parse_args()

    # Ray counts a worker's CPUs but does not confine it, so the session has to keep to its share.
    session = keener.InferenceSession(arguments.model, threads=arguments.cpus)
    ray.data.read_parquet(arguments.rows).map_batches(
        Predictor,
        fn_constructor_args=(session,),
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        num_cpus=arguments.cpus,
        batch_size=arguments.batch,
    ).write_parquet(arguments.results)


if __name__ == "__main__":
    main()
