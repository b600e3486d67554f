"""A feed of lines: each is a URI, or a JSON object with one."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from api_client.feeds.feed import Update
from api_client.feeds.sse import by_field
from workers.inputs.records import parse_json
from workers.inputs.text import read_lines
from workers.inputs.uri_lists import USUAL_NAMES, uri_in_json
from workers.inputs.uris import to_submission


class StandardInput:
    """Reads standard input until it ends. It has no position to go on from."""

    pause: float | None = None

    def __init__(self, field: str | None, encoding: str) -> None:
        self._field = field
        self._encoding = encoding

    def read(self, marks: Mapping[str, str]) -> Iterator[Update]:
        interpret = by_field("uri")
        for number, line in enumerate(map(str.strip, read_lines(Path("-"), self._encoding)), 1):
            if not line or line[0] == "#" or (number == 1 and line.lower() in USUAL_NAMES):
                continue
            try:
                uri = to_submission(uri_in_json(line, self._field) if line[0] in '{"' else line).submitted
                yield Update(interpret("message", parse_json(line) | {"uri": uri} if line[0] == "{" else uri))
            except ValueError as error:
                yield Update(problems=[f"line {number}: {error}"])
