"""Entities, and the end of a run, laid out for people."""

import shlex
import textwrap
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from models.graph.wording import printable
from workers.cli.framework import Call
from workers.cli.options import Format
from workers.cli.output import print_object, print_table
from workers.context import Context
from workers.operations.waiting import Tally
from workers.store import entities, leases, reports
from workers.store.reports import Record

CARDS_AFTER_A_RUN = 3
MAX_VALUE_WIDTH = 90
SAMPLE_QUERY = "SELECT label, rank, predicate_label, value_label FROM report_summaries LIMIT 20"


def print_card(card: Record) -> None:
    types = [
        each["type_label"] + f"? {min(each['confidence'], 0.99):.0%}" * (each["origin"] != "asserted")
        for each in card["types"]
    ]
    print(printable(card["label"] + (f" ({', '.join(dict.fromkeys(types[:2]))})" if types else "")))
    print(f"  <{printable(card['uri'])}>")
    # The heading has the name already.
    facts = [each for each in card["summary"] if each["value_label"] != card["label"] or each["value"][0] != '"']
    rows = [(each["predicate_label"], _shortened(each["value_label"])) for each in facts]
    print_table(rows + [("matches", f"<{each['match']}> ({each['confidence']:.2f})") for each in card["matches"]], "  ")
    for each in card["digest"]:
        _print_sentence(each["sentence"])


def _print_sentence(text: str) -> None:
    print(textwrap.fill(printable(text), 100, initial_indent="  > ", subsequent_indent="    "))


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_VALUE_WIDTH else textwrap.wrap(text, MAX_VALUE_WIDTH - 2)[0] + " …"


def print_explanation(card: Record) -> None:
    print("\nWhy each fact was chosen: its score, and what moved it most")
    print_table(((each["predicate_label"], f"{each['score']:.2f}", each["why"]) for each in card["summary"]), "  ")
    print("\nES-LDA: each predicate's probability for this entity, and its most probable objects")
    rows: list[tuple[Any, ...]] = [
        (
            each["label"],
            f"{each['probability']:.3f}",
            ", ".join(f"{top['label']} {top['probability']:.3f}" for top in each["top_objects"]),
        )
        for each in card["predicates"]
    ]
    print_table(rows or [("none: the model covers only links to other resources",)], "  ")


def print_explained_links(records: Iterable[Record]) -> None:
    for each in records:
        where = f"{each['document']} {each['start_offset']}-{each['end_offset']}"
        print(printable(f"{where}: {each['mention']} -> {each['uri'] or 'NIL'} ({each['confidence']:.2f})"))
        rows = [
            ("names", ", ".join(each["names"])),
            ("query", ", ".join(f"{word} {p:.2f}" for word, p in each["query"].items())),
        ]
        print_table(
            rows + [(f"{one['score']:.3f}", f"{one['label']} <{one['uri']}>") for one in each["candidates"]], "  "
        )


def print_digests(rows: Iterable[Record]) -> None:
    for name, sentences in groupby(rows, lambda row: row["digest"]):
        print(printable(name))
        for row in sentences:
            _print_sentence(f"{row['sentence']} [{row['document']}]")


def report(call: Call, context: Context, tally: Tally, form: Format, with_cards: bool = True) -> None:
    """Print how a command's jobs ended."""
    settle(call, context, tally)
    database = context.database
    counts = {state: tally.states[state] for state in ("done", "not_found", "failed")}
    counts["unfinished"] = tally.unfinished
    if form is not Format.TABLE:
        print_object(counts, form)
        return
    print(
        ", ".join(f"{count:,} {state.replace('_', ' ')}" for state, count in counts.items() if count or state == "done")
    )
    if with_cards and counts["done"]:
        richest = database.read(entities.richest, tally.keys[:2000], CARDS_AFTER_A_RUN)
        for card in database.read(entities.cards, richest):
            print()
            print_card(card)
        print_sample_query(context)


def print_sample_query(context: Context) -> None:
    name = shlex.quote(str(context.database.name).replace(":***@", "@"))
    client = f"sqlite3 {name}" if context.database.is_sqlite else f"psql {name} -c"
    print(f'\nAll results are in SQL:\n  {client} "{SAMPLE_QUERY}"')


def settle(call: Call, context: Context, tally: Tally) -> None:
    """Set the exit status, and say why if it is not 0."""
    call.terminal.clear()
    call.failed = not tally.succeeded
    if tally.succeeded:
        return
    note = context.listener.note
    for group in context.database.read(reports.failures, tally.keys)[:10]:
        note(f"{group['jobs']:,} {group['state']} ({group['cause']}): {group['example']}")
    if tally.unfinished:
        note(f"gave up waiting: nothing has moved for {context.settings.max_wait:g} seconds; the jobs are kept")
        if context.settings.broker and not context.database.read(leases.live, leases.WORKER):
            note("no worker is running; start one with `kgbrief worker`")
    if tally.states["failed"]:
        note("to try failed jobs again: kgbrief retry")
