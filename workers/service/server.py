"""The HTTP server, which with no broker does the work too."""

import gc
import ipaddress
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

import uvicorn

from workers.config.settings import Settings
from workers.context import Context, open_context
from workers.errors import KgbriefError, UsageError
from workers.linking.catalogue import Catalogue
from workers.queue.on_demand import OnDemandWorker
from workers.service.app import make_app
from workers.service.operations import Operations

PATIENCE_SECONDS = 2.5
"""For how long a request tries a database that is busy or away. With the last try, it gets its 503 within 5 s."""
TEND_SECONDS = 0.25
ON_DEMAND_SECONDS = 0.05
STOP_SECONDS = 5


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Open the listening socket. Any address but loopback needs a token."""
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


def serve(context: Context, listener: socket.socket, concurrency: int | None = None, is_private: bool = False) -> None:
    """Answer requests until interrupted. A private service has one caller, and starts no process until it must."""
    host, port = listener.getsockname()[:2]
    with ExitStack() as stack:
        operations = Operations(context, is_private)
        tend: Callable[[], None]
        if is_private:
            tend = stack.enter_context(closing(OnDemandWorker(context, operations.are_running))).tend
        else:
            from workers.queue.working import working_alongside  # brings in Celery

            tend = stack.enter_context(working_alongside(context, concurrency))
        for_requests = stack.enter_context(open_context(context.settings, context.features))
        for_requests.database.patience_seconds = PATIENCE_SECONDS
        app = make_app(for_requests, Catalogue(for_requests), operations, _is_loopback(host))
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
                time.sleep(ON_DEMAND_SECONDS if is_private else TEND_SECONDS)
        finally:
            server.should_exit = True
            context.database.patience_seconds = 1  # if it is away, the leases simply run out
            operations.stop(STOP_SECONDS)
            thread.join(STOP_SECONDS + 1)
    raise KgbriefError("the HTTP server stopped because of the error above")
