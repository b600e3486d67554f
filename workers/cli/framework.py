"""What all commands have in common: shared options, clear errors, and the exit status."""

import copy
import functools
import inspect
import os
import signal
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

import typer

from workers.cli.options import STORE, Group
from workers.errors import KgbriefError, UsageError

if TYPE_CHECKING:
    from workers.cli.terminal import Terminal
    from workers.config.settings import Settings
    from workers.context import Context


class _App(typer.Typer):
    """Builds only the command that is named, since building all their options takes longer than many commands do."""

    def __call__(self, args: Sequence[str] | None = None, **options: Any) -> Any:
        words = sys.argv[1:] if args is None else args
        named = [known for known in self.registered_commands if known.name in words[:1]]
        narrowed = copy.copy(self)
        narrowed.registered_commands = named or self.registered_commands
        return typer.Typer.__call__(narrowed, args, **options)


app = _App(
    help="Enrich a knowledge graph: entity URIs in, summaries and types in SQL out. Try `kgbrief demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"kgbrief {version('kgbrief')}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version and exit."),
) -> None:
    pass


class Invocation:
    """One run of a command: its settings, its terminal, and whether it has failed."""

    def __init__(self, options: dict[str, Any], cleanup: ExitStack) -> None:
        self.options = options
        self.cleanup = cleanup
        self.failed = False

    @cached_property
    def settings(self) -> "Settings":
        from workers.config.settings import load_settings

        return load_settings(**self.options)

    @cached_property
    def terminal(self) -> "Terminal":
        from workers.cli.terminal import Terminal

        return self.cleanup.enter_context(Terminal())

    def open(self, create: bool = False) -> "Context":
        """Open the database."""
        from workers.features import connect

        return self.cleanup.enter_context(connect(self.settings, self.terminal, create))

    def open_for_loading(self, create: bool = True) -> "Context":
        """Open the database, unless a source was mistyped, which should not leave a database behind."""
        from workers.graph.loading import locate

        for name in (*self.settings.source, *self.settings.reference):
            locate(name)
        return self.open(create)

    def open_and_load(self, create: bool = True, may_change: Collection[str] = ()) -> "Context":
        """Open the database, and bring it in line with the sources and settings that were named."""
        from workers.enrichment.settings import prepare

        context = self.open_for_loading(create)
        prepare(context, may_change)
        return context


def command(*groups: Group) -> Callable[[Callable[..., None]], None]:
    """Register a function whose first argument is the `Invocation`, adding the options of `groups`."""
    shared = {name: kind for group in (*groups, STORE) for name, kind in group.items()}

    def register(function: Callable[..., None]) -> None:
        @functools.wraps(function)
        def run(**arguments: Any) -> None:
            options = {name: arguments.pop(name) for name in shared}
            raise typer.Exit(_exit_status(function, options, arguments))

        own = list(inspect.signature(function).parameters.values())[1:]
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in shared.items()
        ]
        run.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        first_line = (function.__doc__ or "").partition("\n")[0]  # which help would otherwise cut short
        app.command(function.__name__, short_help=first_line)(run)

    return register


def _exit_status(function: Callable[..., None], options: dict[str, Any], arguments: dict[str, Any]) -> int:
    from models.graph.wording import printable
    from models.text.wordnet import WordNetMissing
    from workers.runtime import tune_process

    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with ExitStack() as cleanup:
            call = Invocation(options, cleanup)
            function(call, **arguments)
            sys.stdout.flush()
            return int(call.failed or call.terminal.refusals > 0)
    except (KgbriefError, WordNetMissing) as error:
        typer.echo(f"error: {printable(str(error))}", err=True)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        typer.echo("Stopped. Nothing is lost: run the same command to go on.", err=True)
        return 130
    except BrokenPipeError:  # as in `kgbrief export ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        typer.echo(f"error: {error}", err=True)
        return 1
