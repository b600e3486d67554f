"""Telling the user how a command's jobs ended."""

import shlex

from workers.cli.cards import print_card
from workers.cli.framework import Invocation
from workers.cli.options import Format
from workers.cli.output import print_object
from workers.context import Context
from workers.enrichment import cards
from workers.queue import reports
from workers.queue.job import FINISHED_STATES, JobState
from workers.queue.waiting import JobCounts

CARDS_AFTER_A_RUN = 3
JOBS_CONSIDERED_FOR_CARDS = 2000
FAILURE_GROUPS_SHOWN = 10
SAMPLE_QUERY = "SELECT label, rank, predicate_label, value_label FROM report_summaries LIMIT 20"


def report(call: Invocation, context: Context, counts: JobCounts, form: Format, *, with_cards: bool = True) -> None:
    """Set the exit status, and print how many jobs ended in each way."""
    set_exit_status(call, context, counts)
    totals = {state.value: counts.states[state] for state in FINISHED_STATES} | {"unfinished": counts.unfinished}
    if form is not Format.TABLE:
        print_object(totals, form)
        return
    shown = {name: total for name, total in totals.items() if total or name == JobState.DONE}
    print(", ".join(f"{total:,} {name.replace('_', ' ')}" for name, total in shown.items()))
    if with_cards and counts.states[JobState.DONE]:
        for card in cards.examples(context, CARDS_AFTER_A_RUN, counts.keys[:JOBS_CONSIDERED_FOR_CARDS]):
            print()
            print_card(card)
        print_sample_query(context)


def print_sample_query(context: Context) -> None:
    name = shlex.quote(context.database.name.replace(":***@", "@"))
    client = f"sqlite3 {name}" if context.database.is_sqlite else f"psql {name} -c"
    print(f'\nAll results are in SQL:\n  {client} "{SAMPLE_QUERY}"')


def set_exit_status(call: Invocation, context: Context, counts: JobCounts) -> None:
    """Have the command fail unless all these jobs succeeded, and say why."""
    call.terminal.clear()
    call.failed = not counts.succeeded
    if counts.succeeded:
        return
    note = context.listener.note
    for group in reports.failures(context, counts.keys)[:FAILURE_GROUPS_SHOWN]:
        note(f"{group['jobs']:,} {group['state']} ({group['cause']}): {group['example']}")
    if counts.unfinished:
        note(f"gave up waiting: nothing has moved for {context.settings.max_wait:g} seconds; the jobs are kept")
        if context.settings.broker and not reports.count_workers(context):
            note("no worker is running; start one with `kgbrief worker`")
    if counts.states[JobState.FAILED]:
        note("to try failed jobs again: kgbrief retry")
