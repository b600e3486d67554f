"""The context that every public function takes first: the settings, the database, and somebody to report to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workers.config.settings import Settings
from workers.db.database import Database
from workers.db.schema import open_database
from workers.errors import InputError

if TYPE_CHECKING:
    from workers.graph.changes import Dependent
    from workers.queue.runner import Handlers


class Listener:
    """Receives progress and messages. This base class discards them."""

    def progress(self, stage: str, done: int, total: int | None) -> None:
        """Report how far a stage has come."""

    def note(self, message: str) -> None:
        """Report something that the user may want to know."""

    def refuse(self, message: str) -> None:
        """Report a piece of input that was left out while the rest goes on."""


@dataclass(frozen=True)
class Features:
    """What the features give to the layers below them, which do not import them. `workers.features` fills it."""

    open_handlers: Callable[["Context"], "Handlers"]
    dependents: Sequence["Dependent"]


@dataclass(frozen=True)
class Context:
    """One process's connection to one database."""

    settings: Settings
    database: Database
    listener: Listener
    features: Features
    has_workers: bool = False
    """Whether other processes are known to be working, so that a call which waits need not do the work."""

    def refuse(self, message: str) -> None:
        """Leave out a piece of input and go on, or stop if the user asked for `--strict`."""
        if self.settings.strict:
            raise InputError(f"{message} (stopped there because of --strict)")
        self.listener.refuse(message)


@contextmanager
def open_context(
    settings: Settings, features: Features, listener: Listener | None = None, create: bool = True
) -> Iterator[Context]:
    """Open the database that `settings` names, with its schema up to date."""
    with closing(open_database(settings.db, create, settings.lease_seconds)) as database:
        yield Context(settings, database, listener or Listener(), features)
