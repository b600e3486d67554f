"""Commands for whoever runs the queue."""

from typing import Annotated

from typer import Argument, Option

from workers.cli.framework import Call, command
from workers.cli.options import FETCHING, PIPELINE, SOURCES, WAITING, Concurrency, Format, FormatOption, NoWait, Uris


@command(PIPELINE)
def worker(call: Call, concurrency: Concurrency = None) -> None:
    """Work on jobs until stopped: a Celery worker if there is a broker.

    \b
    kgbrief worker --db postgresql://localhost/kg --broker redis://localhost
    """
    from workers.operations.working import work_until_stopped

    context = call.open_pipeline()
    call.failed = work_until_stopped(context, concurrency) != 0


@command()
def status(call: Call, form: FormatOption = Format.TABLE) -> None:
    """Show the queue, its lag, failures by cause and host, sources and the model."""
    from workers.cli.output import print_object, print_records, print_table
    from workers.operations import inspecting

    found = inspecting.status(call.open())
    if form is not Format.TABLE:
        print_object(found, form)
        return
    model = found["model"]
    learned = f"version {model['version']}, from {model['entities']:,} entities" if model["version"] else "none yet"
    print_table(
        [
            *found["jobs"].items(),
            ("lag", f"{found['lag_seconds']:,.1f} s"),
            ("entities", found["entities"]),
            ("workers", found["workers"]),
            ("model", learned),
            (
                "settings",
                ", ".join(
                    f"{name} {'+'.join(value) if isinstance(value, list) else value}"
                    for name, value in found["settings"].items()
                ),
            ),
        ]
    )
    for section in ("sources", "feeds", "failures", "paused_hosts"):
        if found[section]:
            print(f"\n{section.replace('_', ' ').capitalize()}")
            print_records(found[section], list(found[section][0]), form)


@command(FETCHING, WAITING)
def retry(
    call: Call,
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
    from workers.operations import submitting

    count = submitting.retry(call.open(), uris or (), host, cause, not_found)
    if form is not Format.TABLE:
        print_object({"requeued": count}, form)
        return
    print(f"{count:,} requeued")
    if count and not call.settings.broker:
        call.terminal.note("workers will pick them up; with none running, use `kgbrief run`")


@command(FETCHING, WAITING)
def forget(
    call: Call, uris: Annotated[list[str], Argument(metavar="URI...", show_default=False)], no_wait: NoWait = False
) -> None:
    """Remove entities from the results, the model and other entities' summaries.

    They stay out until they are submitted by name.
    """
    from workers.operations import forgetting, running

    context = call.open()
    renewals = forgetting.forget(context, uris)
    if renewals and not no_wait:
        call.failed = not running.finish(context, renewals).succeeded
    call.terminal.note(
        f"forgot {len(uris):,}; renewed {len(renewals):,} summaries, documents and digests that mentioned them"
    )


@command(SOURCES, FETCHING)
def doctor(call: Call, form: FormatOption = Format.TABLE) -> None:
    """Check the database, broker, workers and sources, and name the fix."""
    from workers.cli.output import print_records
    from workers.operations.doctor import Finding, diagnose

    findings = diagnose(call.settings)
    print_records((finding._asdict() for finding in findings), Finding._fields, form)
    call.failed = not all(finding.ok for finding in findings)
