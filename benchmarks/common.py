"""What the benchmarks share: arguments, clocks, and how results are printed."""

import argparse
import gzip
import json
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.graphs import triples_in
from tests.support import servers


def arguments(description: str | None, **defaults: object) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    for name, default in defaults.items():
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=type(default), default=default, help=f"default {default}"
        )
    return parser.parse_args()


def dbpedia_files(data: Path) -> list[Path]:
    return sorted((data / "dbpedia").glob("*.nt.gz"))


def entities_with_abstracts(data: Path) -> list[str]:
    return list(dict.fromkeys(subject for subject, _, _ in triples_in([data / "dbpedia/abstracts.nt.gz"])))


@contextmanager
def new_database(postgres_url: str | None) -> Iterator[str]:
    if postgres_url:
        with servers.scratch_database(postgres_url) as url:
            yield url
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"{folder}/new.db"


@dataclass
class Spent:
    cpu: float = 0.0
    wall: float = 0.0


@contextmanager
def timed() -> Iterator[Spent]:
    spent, cpu, wall = Spent(), time.process_time(), time.perf_counter()
    yield spent
    spent.cpu, spent.wall = time.process_time() - cpu, time.perf_counter() - wall


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(row) + " |")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def require(condition: object, failure: str) -> None:
    if not condition:
        raise SystemExit(f"FAILED: {failure}")


def records(path: Path) -> list[dict]:
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    """The mean gap between confidence and accuracy over ten bins of equal width."""
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))
