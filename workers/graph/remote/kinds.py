"""The kinds of remote source. A new one is a class with `describe` and `look_up`, and a line in `KINDS`."""

KINDS = {"sparql": "workers.graph.remote.clients:open_sparql"}
"""For each kind, what makes its client from a `Web` and a URL. It is named so that queueing loads no HTTP client."""


def kind_and_url(location: str) -> tuple[str, str]:
    """Split a source that is named as `KIND+URL`. Without a kind it is a SPARQL endpoint."""
    kind, _, url = location.partition("+")
    return (kind, url) if kind in KINDS else ("sparql", location)
