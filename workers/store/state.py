"""The one row of facts about the whole database."""

from typing import NamedTuple

from workers.recipe import StoredRecipe
from workers.store.transaction import Transaction


class State(NamedTuple):
    database_id: str
    recipe_json: str | None
    epoch: int
    """Goes up whenever the graph changes in a way that outdates what processes have cached."""
    run_started_at: float | None
    """Set while a `run` is under way, and so also after one was interrupted."""
    index_stamp: str | None
    index_version: int

    def recipe(self) -> StoredRecipe:
        return StoredRecipe.model_validate_json(self.recipe_json or "{}")


def read(transaction: Transaction, lock: str = "") -> State:
    columns = "database_id, recipe, epoch, run_started_at, index_stamp, index_version"
    return State(*transaction.rows(f"SELECT {columns} FROM state {lock}")[0])


def set_recipe(transaction: Transaction, recipe: StoredRecipe) -> None:
    transaction.execute("UPDATE state SET recipe = :recipe", recipe=recipe.model_dump_json())


def advance_epoch(transaction: Transaction) -> int:
    return int(transaction.value("UPDATE state SET epoch = epoch + 1 RETURNING epoch"))


def begin_run(transaction: Transaction) -> float | None:
    """Mark a run as under way. Returns when the interrupted one began, if it left work behind."""
    started = read(transaction, "FOR UPDATE").run_started_at
    unfinished = transaction.value(
        "SELECT EXISTS (SELECT 1 FROM jobs WHERE state = 'queued') "
        "OR EXISTS (SELECT 1 FROM jobs WHERE state = 'running')"
    )
    resumed = started if unfinished else None
    transaction.execute("UPDATE state SET run_started_at = :at", at=resumed or transaction.now)
    return resumed


def end_run(transaction: Transaction) -> None:
    transaction.execute("UPDATE state SET run_started_at = NULL")
