"""Changing the stored settings and preferences, which has all results worked out again."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Literal

from models.text.wordnet import open_wordnet
from workers.config.recipe import Preference
from workers.config.store import read_recipe
from workers.context import Context
from workers.db.transaction import Transaction
from workers.enrichment.store import cards, renewals, results, usage
from workers.errors import UsageError
from workers.graph import conventions, loading
from workers.graph.invalidation import change_recipe
from workers.inputs.uris import require_uri
from workers.queue.job import Priority

TOPIC_SETTINGS = ("topics", "bag")
"""These shape no stored result unless the typer uses topics, so the commands about topics may change them."""


def prepare(context: Context, may_change: Collection[str] = ()) -> None:
    """Load the sources that the settings name, and store the recipe settings if there are no results yet."""
    refuse_changes(context, may_change=may_change)
    loading.load_named(context)
    adopt(context)


def prepare_worker(context: Context) -> None:
    """Do what `prepare` does, except that settings which may not change are only warned of."""
    conflicts = _conflicts(context)
    loading.load_named(context)
    if conflicts:
        context.listener.note(f"warning: {conflicts}; using the stored settings. Only `kgbrief recompute` changes them")
    else:
        adopt(context)


def refuse_changes(
    context: Context, *, may_change: Collection[str] = (), unless: Callable[[], bool] = lambda: False
) -> None:
    """Stop if the settings name other values than those that the stored results were made with."""
    conflicts = _conflicts(context, may_change)
    if conflicts and not unless():
        raise UsageError(f"{conflicts}; to change that for all results, give it to `kgbrief recompute`")


def _conflicts(context: Context, may_change: Collection[str] = ()) -> str:
    """Describe how the named settings differ from those of the stored results. Empty if they do not."""
    named, stored = context.settings.named_recipe(), context.database.read(read_recipe)
    if stored.typer == "topics":
        may_change = ()
    names = [name for name in stored.differences(named) if name not in may_change]
    if not names or not context.database.read(results.exist):
        return ""
    differences = (f"{name} {stored.describe(name)}, not {context.settings.describe(name)}" for name in names)
    return f"the results in this database were made with {'; '.join(differences)}"


def adopt(context: Context) -> None:
    """Store the recipe settings that were named. A new value recomputes all results from the stored descriptions."""
    named, old = context.settings.named_recipe(), context.database.read(read_recipe)
    if "wordnet" in named.get("bag", ()):
        open_wordnet(context.settings.wordnet)  # stop now, and not in every job
    changed: Collection[str] = ()
    if old.differences(named):
        changed = context.database.write(lambda transaction: change_recipe(context, transaction, named))
    is_reshaped = changed and context.database.read(read_recipe).outcome() != old.outcome()
    conventions.update(context)
    if is_reshaped and context.database.read(results.exist):
        context.listener.note(f"recomputing stored results, since {', '.join(changed)} changed")


def recompute(context: Context, uris: Collection[str] = (), refit: bool = False) -> None:
    """Adopt the named settings, and queue all entities, or these, for new results without a fetch.

    With `refit`, all get results from models that are fitted anew.
    """
    resolved = [context.database.read(cards.find, uri) for uri in uris]
    adopt(context)

    def queue(transaction: Transaction) -> None:
        transaction.lock_exclusive()
        recipe = read_recipe(transaction)
        if refit or not resolved:
            change_recipe(context, transaction, {"recomputes": recipe.recomputes + 1, "refits": recipe.refits + refit})
        else:
            usage.outdate(transaction, resolved)
            renewals.renew(transaction, resolved, Priority.NORMAL)

    context.database.write(queue)


def prefer(
    context: Context, pin: Iterable[str], exclude: Iterable[str], reset: Iterable[str], of_class: str | None = None
) -> list[Preference]:
    """Change the preferences for all entities or one class, queue the summaries to follow, and return them all."""
    scope = require_uri(of_class).uri if of_class else None
    actions: dict[str, Literal["pin", "exclude"] | None] = {require_uri(name).uri: None for name in reset}
    actions |= {require_uri(name).uri: "exclude" for name in exclude}
    actions |= {require_uri(name).uri: "pin" for name in pin}
    return change_preferences(context, actions, scope)


def change_preferences(
    context: Context, actions: Mapping[str, Literal["pin", "exclude"] | None], scope: str | None
) -> list[Preference]:
    """Do what `prefer` does, for predicates or paths as they are stored. None takes a preference back."""
    added = [Preference(action=action, predicate=iri, of_class=scope) for iri, action in actions.items() if action]

    def change(transaction: Transaction) -> list[Preference]:
        transaction.lock_exclusive()
        earlier = read_recipe(transaction).preferences
        kept = [rule for rule in earlier if rule.of_class != scope or rule.predicate not in actions]
        change_recipe(context, transaction, {"preferences": kept + added})
        return kept + added

    return context.database.write(change)
