"""Time and memory of whole processes, with their children. Linux only."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import require
from tests.support.servers import program


@dataclass
class Usage:
    seconds: float = 0.0
    cpu: float = 0.0
    """Of the processes that ended meanwhile."""
    largest: int = 0
    """Megabytes, at the peak of the largest process."""
    together: int = 0


def _descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, listing.read_text().split()):
                yield from (child, *_descendants(child))


def _megabytes(pid: int) -> tuple[int, int]:
    """Now, and at its peak. Only Python processes count, and so no server that they talk to."""
    with suppress(OSError, IndexError):
        # Until a child has begun its own program, it shows this one's memory.
        has_begun = Path(f"/proc/{pid}/cmdline").read_bytes() != Path("/proc/self/cmdline").read_bytes()
        if has_begun and "python" in Path(f"/proc/{pid}/exe").readlink().name:
            status = Path(f"/proc/{pid}/status").read_text()
            now, peak = (int(status.split(name)[1].split()[0]) // 1024 for name in ("VmRSS:", "VmHWM:"))
            return now, peak
    return 0, 0


@contextmanager
def watched() -> Iterator[Usage]:
    """Of all that this process has started, while the block lasts."""
    usage, ended = Usage(), threading.Event()

    def sample() -> None:
        while True:
            with suppress(OSError):
                sizes = [_megabytes(pid) for pid in _descendants(os.getpid())]
                usage.largest = max([usage.largest, *(peak for _, peak in sizes)])
                usage.together = max(usage.together, usage.largest, sum(now for now, _ in sizes))
            if ended.wait(0.05 if time.perf_counter() - began < 3 else 0.5):
                return

    for pid in _descendants(os.getpid()):
        with suppress(OSError):
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # which forgets its earlier peak
    began, before = time.perf_counter(), os.times()
    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield usage
        usage.seconds, after = time.perf_counter() - began, os.times()
        usage.cpu = after.children_user + after.children_system - before.children_user - before.children_system
    finally:
        ended.set()
        sampler.join()


def run(command: Sequence[object], **options: object) -> str:
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    require(ended.returncode == 0, f"{command} ended with {ended.returncode}: {ended.stderr[-2000:]}")
    return ended.stdout


def kgbrief(*words: object, **options: object) -> str:
    return run([program("kgbrief"), *words], **options)
