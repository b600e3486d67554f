"""Public endpoints that have a short name, with the limits that their operators ask for."""

from typing import NamedTuple

from api_client import iris


class Preset(NamedTuple):
    url: str
    prefix: str
    """What the IRIs that it knows of start with."""
    rate_limit: float
    concurrency: int


PRESETS = {
    "dbpedia": Preset(
        "https://dbpedia.org/sparql?default-graph-uri=http%3A%2F%2Fdbpedia.org", "http://dbpedia.org/", 20, 4
    ),
    "wikidata": Preset("https://query.wikidata.org/sparql", iris.WIKIDATA, 3, 1),
}
