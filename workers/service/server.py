"""Listening, and with no broker doing the work too."""

import gc
import ipaddress
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import uvicorn

from workers.context import Context, connect
from workers.errors import KgbriefError, UsageError
from workers.operations.catalogue import Catalogue
from workers.operations.waiting import cores
from workers.operations.working import working_alongside
from workers.service.app import make_app
from workers.settings import Settings

PATIENCE_SECONDS = 5
"""With a database that is busy or away. After that a request gets 503, and its client tries again."""
TEND_SECONDS = 0.25
STOP_SECONDS = 5


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    address = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    if not (settings.token or _is_loopback(address)):
        raise UsageError(f"{host} can be reached from other machines; set KGBRIEF_TOKEN to serve there")
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise KgbriefError(f"cannot listen on {host}, port {port}: {error}; check --host and --port") from error
    # Inherited by each connection. Without it, the body of an answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:  # a name, which may lead anywhere
        return False


def serve(context: Context, listener: socket.socket, concurrency: int | None = None) -> None:
    """Until interrupted."""
    host, port = listener.getsockname()[:2]
    with ExitStack() as stack:
        tend: Callable[[], object] = tuple
        if not context.settings.broker:
            tend = stack.enter_context(working_alongside(context, concurrency or cores()))
        asking = stack.enter_context(connect(context.settings))
        asking.database.patience_seconds = PATIENCE_SECONDS
        app = make_app(asking, stack.enter_context(closing(Catalogue(asking))), _is_loopback(host))
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=STOP_SECONDS,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        gc.freeze()  # what was imported stays, and a collection that looked at it all would hold up a request
        thread.start()
        context.listener.note(
            f"serving {context.database.name} at http://{f'[{host}]' if ':' in host else host}:{port}"
        )
        try:
            while thread.is_alive():
                tend()
                time.sleep(TEND_SECONDS)
        finally:
            server.should_exit = True
            context.database.patience_seconds = 1  # if it is away, the leases simply run out
            thread.join(STOP_SECONDS + 1)
    raise KgbriefError("the HTTP server stopped because of the error above")
