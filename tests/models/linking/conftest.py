import io

import pytest

from api_client.rdf import read_triples
from tests.support.graphs import PREFIXES
from tests.support.knowledge_base import MemoryBase

MORE_PREFIXES = """@prefix dbo: <http://dbpedia.org/ontology/> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


@pytest.fixture(scope="session")
def base_of():
    def index(turtle, language="en"):
        stream = io.BytesIO((PREFIXES + MORE_PREFIXES + turtle).encode())
        return MemoryBase(read_triples(stream, "turtle", "http://kb.example/"), language)

    return index
