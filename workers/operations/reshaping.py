"""Changing what shapes results, which queues them to be worked out again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple
from zlib import crc32

from models.text.wordnet import open_wordnet
from workers.context import Context
from workers.inputs.uris import named
from workers.recipe import Preference, StoredRecipe
from workers.store import backlog, documents, entities, jobs, results, state, trained, triples
from workers.store.jobs import Lane
from workers.store.transaction import Transaction


class Trial(NamedTuple):
    """How a step scores on the user's examples: mean F for summaries, accuracy for links."""

    examples: int
    current: float
    cross_validated: float


def adopt_settings(context: Context) -> None:
    """Store the recipe settings that were named. A new value recomputes from the stored descriptions."""
    if named := context.settings.named_recipe():
        if "wordnet" in named.get("bag", ()):
            open_wordnet(context.settings.wordnet)  # stop now, and not in every job
        changed = context.database.write(change_recipe, named)
        has_results = context.database.read(backlog.any_submitted)
        if changed and has_results:
            context.listener.note(f"recomputing stored results, since {', '.join(changed)} changed")


def change_recipe(transaction: Transaction, changes: dict[str, object]) -> list[str]:
    old = state.read(transaction, "FOR UPDATE").recipe()
    changed = [name for name, value in changes.items() if getattr(old, name) != value]
    if changed:
        state.set_recipe(transaction, new := StoredRecipe.model_validate(old.model_dump() | changes))
        if "vocabulary" in changed:
            triples.expire_neighbours(transaction)
        if old.outcome() != new.outcome():
            jobs.requeue_all(transaction, Lane.NORMAL)
            return changed
    return []


def recompute(context: Context, uris: Collection[str] = (), refit: bool = False) -> None:
    """Queue stored entities for new results without a fetch; with `refit`, from a model fitted anew."""

    def queue(transaction: Transaction) -> None:
        recipe = state.read(transaction, "FOR UPDATE").recipe()
        if refit or not uris:
            change_recipe(transaction, {"recomputes": recipe.recomputes + 1, "refits": recipe.refits + refit})
        else:
            resolved = [entities.find(transaction, uri) for uri in uris]
            results.outdate(transaction, resolved)
            jobs.requeue(transaction, resolved, Lane.NORMAL)

    context.database.write(queue)


def prefer(
    context: Context, pin: Iterable[str], exclude: Iterable[str], reset: Iterable[str], of_class: str | None = None
) -> list[Preference]:
    """Change the preferences for all entities or one class, queue summaries to follow them, and return them all."""
    scope = of_class and named(of_class).uri
    actions = {
        named(name).uri: action for action, names in (("", reset), ("exclude", exclude), ("pin", pin)) for name in names
    }

    def change(transaction: Transaction) -> list[Preference]:
        earlier = state.read(transaction, "FOR UPDATE").recipe().preferences
        kept = [each for each in earlier if each.of_class != scope or each.predicate not in actions]
        added = [{"action": action, "predicate": name, "of_class": scope} for name, action in actions.items() if action]
        change_recipe(transaction, {"preferences": (preferences := kept + list(map(Preference.model_validate, added)))})
        return preferences

    return context.database.write(change)


def set_trained(transaction: Transaction, step: str, fitted: tuple[int, bytes] | None) -> None:
    """Store how many examples a step had and its weights, or with None go back to the shipped ones."""
    trained.remove(transaction, step)
    if fitted:
        trained.store(transaction, step, *fitted)
    if step == "linker":
        state.advance_epoch(transaction)
        jobs.submit_named(transaction, "link", documents.names(transaction))
    else:
        change_recipe(transaction, {"summarizer_checksum": fitted and crc32(fitted[1])})
