"""The kinds of remote source. A new one is a class with `describe` and `look_up`, and a line in `KINDS`."""

KINDS = {"sparql": "workers.sources.remote:open_sparql"}
"""What to call with the `Web` and a URL. It is imported on first use, so that queueing loads no HTTP client."""


def kind_and_url(location: str) -> tuple[str, str]:
    """A source is named as `KIND+URL`. Without a kind it is a SPARQL endpoint."""
    kind, _, url = location.partition("+")
    return (kind, url) if kind in KINDS else ("sparql", location)
