"""A web server whose answers a plain function gives, and sources to serve with it."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph


@dataclass
class Request:
    path: str
    headers: dict
    form: dict
    at: float

    @property
    def query(self):
        """The SPARQL query, if it was one."""
        return self.form.get("query", [""])[0]


@dataclass
class Reply:
    body: object = b""
    """Text or bytes; or an iterable of them, which is streamed until it ends."""
    status: int = 200
    headers: dict = field(default_factory=dict)

    @classmethod
    def from_file(cls, path):
        head, _, body = path.read_bytes().partition(b"\n\n")
        status, *headers = head.decode().splitlines()
        return cls(body, int(status.split()[1]), dict(line.split(": ", 1) for line in headers))


RESET = Reply(status=0)
"""Hang up without a word."""


def turtle(text):
    return Reply(text, headers={"Content-Type": "text/turtle"})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        request = Request(self.path, dict(self.headers), form, time.time())
        self.server.requests.append(request)
        reply = self.server.answer(request)
        is_whole = isinstance(reply.body, str | bytes)
        self.close_connection = reply is RESET or not is_whole
        if reply is RESET:
            return
        pieces = [reply.body] if is_whole else reply.body
        pieces = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        self.send_response_only(reply.status)
        if is_whole:
            pieces = list(pieces)
            self.send_header("Content-Length", len(pieces[0]))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(piece)

    do_POST = do_GET

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.answer, self.requests = answer, []
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Sparql:
    """Answers with a real query engine, and like Virtuoso says nothing when it cuts an answer at `cap` rows."""

    def __init__(self, text="", cap=None):
        self.store, self.cap = pyoxigraph.Store(), cap
        self.add(text)

    def add(self, text):
        self.store.load(text, pyoxigraph.RdfFormat.TURTLE)

    def __call__(self, request):
        body = self.store.query(request.query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        if self.cap:
            results = json.loads(body)
            del results["results"]["bindings"][self.cap :]
            body = json.dumps(results)
        return Reply(body, headers={"Content-Type": "application/sparql-results+json"})
