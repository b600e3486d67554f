"""The commands that serve other programs."""

from typing import Annotated

from typer import Option

from workers.cli.framework import Invocation, command
from workers.cli.options import FETCHING, LINKING, PIPELINE, SERVING, WAITING, Concurrency


@command(SERVING, LINKING, PIPELINE)
def serve(
    call: Invocation,
    host: Annotated[str, Option(metavar="H", help="Any but loopback needs KGBRIEF_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="P", help="0 takes a free one.")] = 8000,
    concurrency: Concurrency = None,
) -> None:
    """Serve the web page, the JSON API, OpenRefine and Spotlight clients.

    With no broker it does the work too.

    \b
    kgbrief serve --db kgbrief-demo.db
    """
    from workers.service import server

    with server.listen(call.settings, host, port) as listener:
        server.serve(call.open_and_load(), listener, concurrency)


@command(LINKING, FETCHING, WAITING)
def mcp(
    call: Invocation,
    allow_submit: Annotated[bool, Option("--allow-submit", help="Add a tool that fetches and enriches.")] = False,
) -> None:
    """Give a language model tools to search, describe and link.

    This is a server of the Model Context Protocol, on standard input and output.

    \b
    kgbrief mcp --db kgbrief-demo.db
    """
    from workers.service.tools import make_server

    call.settings = call.settings.for_callers()
    make_server(call.open(), allow_submit).run()
