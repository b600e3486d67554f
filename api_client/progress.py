"""A line that shows how far a long call has come, in a terminal or a notebook."""

import sys
import time

from api_client.records import Progress

QUIET_SECONDS = 1.0
"""A call that ends sooner shows nothing."""
BAR_WIDTH = 24


class ProgressLine:
    """Rewrites one line of standard error, unless that goes to a file."""

    def __init__(self) -> None:
        self._shown_from = time.monotonic() + QUIET_SECONDS
        self._is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self._width = 0

    def __call__(self, progress: Progress) -> None:
        if not self._is_watched or time.monotonic() < self._shown_from:
            return
        line = progress.stage
        if progress.total:
            share = min(progress.done / progress.total, 1)
            line += f" [{'#' * round(share * BAR_WIDTH):<{BAR_WIDTH}}] {share:.0%}"
        print(f"\r{line:<{self._width}}", end="", file=sys.stderr, flush=True)
        self._width = len(line)

    def close(self) -> None:
        """Wipe the line."""
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=sys.stderr, flush=True)
