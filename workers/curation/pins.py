"""Pinning a card's facts, or excluding them. That sets a preference, for all cards or those of one class."""

from collections.abc import Collection
from typing import Literal

from models.summaries.selection import is_among
from workers.browsing.explorer import Explorer
from workers.browsing.nodes import FactGroup, NodeDetails, describe, facts_under
from workers.config.recipe import Preference
from workers.config.store import read_recipe
from workers.context import Context
from workers.enrichment.settings import change_preferences
from workers.enrichment.store import renewals
from workers.errors import InputError
from workers.queue.job import Priority

Action = Literal["pin", "exclude", "reset"]


def set_preference(explorer: Explorer, uri: str, label: str, action: Action, of_class: str | None) -> list[int]:
    """Pin or exclude what an entity has under `label`, or reset that. Returns the key of the entity's job.

    All cards are queued to follow, and this one comes first.
    """
    context, node = explorer.context, describe(explorer, uri)
    group = facts_under(node, label)
    if action == "reset":
        for rule in preferences_for(explorer, node).get(label, []):
            change_preferences(context, {rule.predicate: None}, rule.of_class)
    elif action == "pin" and group.incoming:
        raise InputError("only an entity's own facts can be pinned, and these lead to it from others")
    elif of_class and of_class not in _scopes(explorer, node):
        raise InputError(f"{node.label} is not of the class {of_class}")
    else:
        change_preferences(context, dict.fromkeys(group.predicates, action), of_class)
    return context.database.write(renewals.renew, [node.uri], Priority.FRESH)


def preferences_for(explorer: Explorer, node: NodeDetails) -> dict[str, list[Preference]]:
    """Return the preferences that bear on a node's facts, by the facts' label. The last of each list wins."""
    rules = sorted(list_preferences(explorer.context), key=lambda rule: rule.of_class is not None)
    scopes = _scopes(explorer, node) if rules else ()
    rules = [rule for rule in rules if rule.of_class is None or rule.of_class in scopes]
    bearing = {group.label: [rule for rule in rules if _bears_on(rule, group)] for group in node.facts}
    return {label: own for label, own in bearing.items() if own}


def list_preferences(context: Context) -> list[Preference]:
    return context.database.read(read_recipe).preferences


def _bears_on(rule: Preference, group: FactGroup) -> bool:
    if rule.action == "pin" and group.incoming:
        return False
    return any(is_among(path, [rule.predicate]) for path in group.predicates)


def _scopes(explorer: Explorer, node: NodeDetails) -> Collection[str]:
    with explorer.graph() as graph:
        return graph.with_superclasses(of_class.uri for of_class in node.classes if of_class.uri)
