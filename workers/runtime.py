"""Process-wide settings, made by the programs that kgbrief starts and never by importing it."""

import atexit
import gc
import logging
import os


def tune_process() -> None:
    """Set up garbage collection, library threads and logging for a process of kgbrief's own."""
    # Batches make many containers and no cycles; the default threshold spends a fifth of the time looking.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)  # or the interpreter looks through every cache for cycles as it ends
    # Work is spread over processes. Library threads would only fight them, and do not survive a fork.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("kgbrief").setLevel(logging.INFO)


def count_cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
