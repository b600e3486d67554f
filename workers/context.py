"""What every operation needs: the settings, the database, and somebody to tell."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from workers.settings import Settings
from workers.store.database import Database
from workers.store.schema import open_database


class Listener:
    """Hears how an operation is going. This one keeps it to itself."""

    def progress(self, stage: str, done: int, total: int | None) -> None:
        pass

    def note(self, message: str) -> None:
        pass

    def refuse(self, message: str) -> None:
        """Some input was left out, and the rest goes on."""


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    listener: Listener


@contextmanager
def connect(settings: Settings, listener: Listener | None = None, create: bool = True) -> Iterator[Context]:
    database = open_database(settings.db, create)
    try:
        yield Context(settings, database, listener or Listener())
    finally:
        database.close()
