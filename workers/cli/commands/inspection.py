"""The command that shows how a graph is read."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from workers.cli.framework import Invocation, command
from workers.cli.options import RECIPE, SHRINKING, SOURCES, Format, FormatOption

if TYPE_CHECKING:
    from models.graph.overview import Decision


@command(SOURCES, SHRINKING, {"language": RECIPE["language"]})
def inspect(call: Invocation, form: FormatOption = Format.TABLE) -> None:
    """Show how a graph is read: its entities, helper nodes, names and descriptions.

    It ends with the settings that say the same. To override a decision, edit them into kgbrief.toml.

    \b
    kgbrief inspect --source catalogue.ttl
    """
    from workers.cli.output import print_object, print_records
    from workers.graph import inspection

    found = inspection.inspect(call.open_and_load(create=bool(call.settings.source)))
    if form is Format.CSV:
        print_records(map(asdict, (*found.classes, *found.predicates)), ("term", "taken_as", "count", "origin"), form)
    elif form is not Format.TABLE:
        print_object(asdict(found), form)
    else:
        print(f"Counts are from a sample of {found.sampled_nodes:,} nodes with IRIs.")
        _print_decisions("class", found.classes)
        _print_decisions("predicate or path", found.predicates)
        _print_settings(found.settings)


def _print_decisions(heading: str, decisions: Iterable["Decision"]) -> None:
    from models.graph.overview import short_name
    from workers.cli.output import print_table

    rows = [(decision.taken_as, decision.count, decision.origin, short_name(decision.term)) for decision in decisions]
    print()
    print_table([("taken as", "count", "decided by", heading), *rows])


def _print_settings(settings: Mapping[str, list[str]]) -> None:
    print("\nTo override, put the lines that you change in kgbrief.toml, then `kgbrief recompute` and `kgbrief run`.")
    print('Move a class between "entity" and "helper", or a predicate to another role, such as "fact".\n')
    print("[vocabulary]")
    for name, terms in settings.items():
        quoted = [json.dumps(term) for term in terms]
        print(f"{name} = [{quoted[0]}]" if len(quoted) == 1 else f"{name} = [\n    " + ",\n    ".join(quoted) + ",\n]")
