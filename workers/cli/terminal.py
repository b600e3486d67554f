"""Progress and messages, on standard error."""

import time
from typing import Self

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    ProgressColumn,
    Task,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

from models.graph.wording import printable
from workers.context import Listener

MAX_REFUSALS_SHOWN = 100
LOG_EVERY_SECONDS = 10.0


class _Rate(ProgressColumn):
    def render(self, task: Task) -> Text:
        speed = task.speed or 0
        if task.description.startswith("loading"):
            return Text(f"{speed / 1e6:.1f} MB/s")
        return Text(f"{task.completed:,.0f} at {speed:,.0f}/s")


class Terminal(Listener):
    """A listener that shows a progress bar on a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self.refusals = 0
        self._console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            _Rate(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            speed_estimate_period=120,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._current: tuple[str, TaskID] | None = None
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()
        if self.refusals > 1:
            self.note(f"{self.refusals:,} lines or values were refused in all")

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if done == total:
            self.clear()
            return
        if self._current is None or self._current[0] != stage:
            self.clear()
            self._current = stage, self._bar.add_task(printable(stage), total=total, completed=done)
            self._bar.start()
        self._bar.update(self._current[1], completed=done, total=total)
        if self._bar.disable and time.monotonic() - self._logged_at > LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            task = self._bar.tasks[0]
            left = f", {task.percentage:.0f}%, {task.time_remaining:.0f} s left" if task.time_remaining else ""
            self.note(f"{stage}: {_Rate().render(task)}{left}")

    def clear(self) -> None:
        if self._current:
            self._bar.remove_task(self._current[1])
            self._bar.live.stop()
            self._current = None

    def note(self, message: str) -> None:
        self._console.print(printable(message))

    def refuse(self, message: str) -> None:
        self.refusals += 1
        if self.refusals <= MAX_REFUSALS_SHOWN:
            self.note(f"refused: {message}")
