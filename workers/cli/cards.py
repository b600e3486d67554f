"""Cards, explanations and digests, laid out for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from models.graph.wording import printable
from workers.cli.output import Record, print_table

MAX_VALUE_WIDTH = 90
TYPES_IN_HEADING = 2


def print_card(card: Record) -> None:
    types = dict.fromkeys(map(_describe_type, card["types"][:TYPES_IN_HEADING]))
    print(printable(f"{card['label']} ({', '.join(types)})" if types else card["label"]))
    print(f"  <{printable(card['uri'])}>")
    if card["description"]:
        print(textwrap.fill(printable(card["description"]), 100, initial_indent="  ", subsequent_indent="  "))
    rows = list(_fact_rows(card["summary"]))
    rows += [("matches", f"<{match['match']}> ({match['confidence']:.2f})") for match in card["matches"]]
    print_table(rows, "  ")
    for sentence in card["digest"]:
        _print_sentence(sentence["sentence"])


def _fact_rows(summary: Iterable[Record]) -> Iterator[tuple[str, str]]:
    """Put the values of one label together, and say after the last how many more there are."""
    by_label: dict[str, list[Record]] = {}
    for fact in summary:
        by_label.setdefault(fact["predicate_label"], []).append(fact)
    for label, facts in by_label.items():
        values = [_shorten(fact["value_label"]) for fact in facts]
        if others := facts[-1]["other_values"]:
            values[-1] += f" (+{others:,} more)"
        yield from ((label if place == 0 else "", value) for place, value in enumerate(values))


def _describe_type(row: Record) -> str:
    if row["origin"] in ("asserted", "accepted"):
        return str(row["type_label"])
    return f"{row['type_label']}? {min(row['confidence'], 0.99):.0%}"


def _print_sentence(text: str) -> None:
    print(textwrap.fill(printable(text), 100, initial_indent="  > ", subsequent_indent="    "))


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_VALUE_WIDTH else textwrap.wrap(text, MAX_VALUE_WIDTH - 2)[0] + " …"


def print_explanation(card: Record) -> None:
    for row in card["types"]:
        if "evidence" in row:
            _print_type_evidence(row)
    print("\nWhy each fact was chosen: its score, and what moved it most")
    print_table(((fact["predicate_label"], f"{fact['score']:.2f}", fact["why"]) for fact in card["summary"]), "  ")
    print("\nES-LDA: each predicate's probability for this entity, and its most probable objects")
    rows: list[tuple[str, ...]] = []
    for predicate in card["predicates"]:
        objects = ", ".join(f"{top['label']} {top['probability']:.3f}" for top in predicate["top_objects"])
        rows.append((predicate["label"], f"{predicate['probability']:.3f}", objects))
    print_table(rows or [("none: the model covers only links to other resources",)], "  ")


def _print_type_evidence(row: Record) -> None:
    print(
        printable(f"\nWhy {_describe_type(row)}: the facts without which its lead over other classes would fall most")
    )
    facts = [(fact["predicate_label"], f"{fact['weight']:.2f}", _shorten(fact["values"])) for fact in row["evidence"]]
    if row["origin"] == "linked":
        facts.insert(0, ("its match", "", "the class that it has in the reference graph"))
    print_table(facts or [("no single fact stands out", "", "")], "  ")
    if row["unknown_class"] >= 0.005:
        print(f"  The chance that it belongs to none of the graph's classes is {row['unknown_class']:.0%}.")


def print_explained_links(links: Iterable[Record]) -> None:
    for link in links:
        where = f"{link['document']} {link['start_offset']}-{link['end_offset']}"
        print(printable(f"{where}: {link['mention']} -> {link['uri'] or 'NIL'} ({link['confidence']:.2f})"))
        query = ", ".join(f"{word} {probability:.2f}" for word, probability in link["query"].items())
        rows = [("names", ", ".join(link["names"])), ("query", query)]
        rows += [(f"{option['score']:.3f}", f"{option['label']} <{option['uri']}>") for option in link["candidates"]]
        print_table(rows, "  ")


def print_digests(rows: Iterable[Record]) -> None:
    for name, sentences in groupby(rows, lambda row: row["digest"]):
        print(printable(name))
        for row in sentences:
            _print_sentence(f"{row['sentence']} [{row['document']}]")
