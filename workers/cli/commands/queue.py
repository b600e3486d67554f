"""The commands for whoever runs the queue."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Invocation, command
from workers.cli.options import (
    FETCHING,
    PIPELINE,
    SHRINKING,
    SOURCES,
    WAITING,
    Concurrency,
    Format,
    FormatOption,
    NoWait,
    Uris,
)


@command(PIPELINE)
def worker(call: Invocation, concurrency: Concurrency = None) -> None:
    """Work on jobs until stopped: a Celery worker if there is a broker.

    \b
    kgbrief worker --db postgresql://localhost/kg --broker redis://localhost
    """
    from workers.enrichment.settings import prepare_worker
    from workers.graph.loading import require_contact_for_sources
    from workers.queue.working import work_until_stopped

    context = call.open_for_loading()
    prepare_worker(context)
    require_contact_for_sources(context)
    call.failed = work_until_stopped(context, concurrency) != 0


@command()
def status(call: Invocation, form: FormatOption = Format.TABLE) -> None:
    """Show the queue, its lag, failures by cause and host, sources and the model."""
    from workers.cli.output import print_object, print_records, print_table
    from workers.monitoring.status import read_status

    found = read_status(call.open())
    if form is not Format.TABLE:
        print_object(found, form)
        return
    model = found["model"]
    learned = f"version {model['version']}, from {model['entities']:,} entities" if model["version"] else "none yet"
    settings = {
        name: "+".join(value) if isinstance(value, list) else value for name, value in found["settings"].items()
    }
    print_table(
        [
            *found["jobs"].items(),
            ("lag", f"{found['lag_seconds']:,.1f} s"),
            ("entities", found["entities"]),
            ("workers", found["workers"]),
            ("model", learned),
            ("settings", ", ".join(f"{name} {value}" for name, value in settings.items())),
        ]
    )
    for section in ("sources", "inputs", "feeds", "failures", "paused_hosts"):
        if found[section]:
            print(f"\n{section.replace('_', ' ').capitalize()}")
            print_records(found[section], list(found[section][0]), form)


@command(SHRINKING, FETCHING, WAITING)
def retry(
    call: Invocation,
    uris: Uris = None,
    host: Annotated[str | None, Option(metavar="HOST[:PORT]", help="Only failures at this host.")] = None,
    cause: Annotated[
        str | None, Option(metavar="NAME", help="Only failures with this cause, as `status` names it.")
    ] = None,
    not_found: Annotated[bool, Option("--not-found", help="Also entities that were not found.")] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """Requeue failed and waiting jobs: all, or by URI, host or cause.

    \b
    kgbrief retry --cause timeout --host dbpedia.org
    """
    from workers.cli.output import print_object
    from workers.enrichment import submitting

    count = len(submitting.retry(call.open(), uris or (), host, cause, not_found))
    if form is not Format.TABLE:
        print_object({"requeued": count}, form)
        return
    print(f"{count:,} requeued")
    if count and not call.settings.broker:
        call.terminal.note("workers will pick them up; with none running, use `kgbrief run`")


@command(FETCHING, WAITING)
def forget(
    call: Invocation,
    uris: Annotated[list[str], Argument(metavar="URI...", show_default=False)],
    no_wait: NoWait = False,
) -> None:
    """Remove entities from the results, the model and other entities' summaries.

    They stay out until they are submitted by name.
    """
    from workers.enrichment import submitting
    from workers.queue.waiting import wait_for

    context = call.open()
    renewals = set(submitting.forget(context, uris))
    if not no_wait:
        call.failed = not wait_for(context, renewals).succeeded
    call.terminal.note(
        f"forgot {len(uris):,}; renewed {len(renewals):,} summaries, documents and digests that mentioned them"
    )


@command(SOURCES, FETCHING)
def doctor(call: Invocation, form: FormatOption = Format.TABLE) -> None:
    """Check the database, broker, workers and sources, and name the fix."""
    from workers.cli.output import print_records
    from workers.features import FEATURES
    from workers.monitoring.doctor import Finding, diagnose

    findings = diagnose(call.settings, FEATURES)
    print_records((finding._asdict() for finding in findings), Finding._fields, form)
    call.failed = not all(finding.ok for finding in findings)
