"""The private service behind `kgbrief.open`. It reads its settings from standard input, and ends when that closes."""

import json
import os
import signal
import sys
from contextlib import ExitStack, suppress

from models.text.wordnet import WordNetMissing
from workers.config.settings import load_settings
from workers.enrichment.settings import prepare
from workers.errors import KgbriefError
from workers.features import connect
from workers.graph.loading import locate
from workers.queue.processes import end_when_closed, take_standard_input
from workers.runtime import tune_process
from workers.service import server


def main() -> None:
    tune_process()
    signal.signal(signal.SIGTERM, _stop_once)
    pipe = take_standard_input()
    options = json.loads(pipe.readline())
    end_when_closed(pipe)
    with ExitStack() as stack:
        try:
            settings = load_settings(**options)
            for name in (*settings.source, *settings.reference):  # a mistyped one should leave no database behind
                locate(name)
            context = stack.enter_context(connect(settings))
            prepare(context)
            listener = stack.enter_context(server.listen(settings, "127.0.0.1", 0))
        except (KgbriefError, WordNetMissing) as error:
            _answer(error=str(error))
            return
        _answer(url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        server.serve(context, listener, is_private=True)


def _stop_once(*_: object) -> None:
    """The parent both closes the pipe and sends the signal, and the second must not cut the cleaning up short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _answer(**fields: str) -> None:
    """Write the one line that the parent waits for. It reads no more, so later output goes to standard error."""
    print(json.dumps(fields), flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
