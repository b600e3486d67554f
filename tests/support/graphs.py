"""Small made-up graphs."""

import io
import random
from pathlib import Path

from api_client.rdf import read_triples
from benchmarks.graphs import MemoryGraph

EX = "http://kb.example/"
PREFIXES = f"""@prefix : <{EX}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix schema: <http://schema.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def write(name, text):
    path = Path(name)
    path.write_text(PREFIXES + text, encoding="utf-8")
    return path


def graph_of(text):
    return MemoryGraph(read_triples(io.BytesIO((PREFIXES + text).encode()), "turtle", EX))


def library(books, seed=0):
    """Turtle for that many books, a tenth as many writers, and five towns."""
    chance, writers = random.Random(seed), max(books // 10, 1)
    lines = [
        f':town{n} a :Town ; rdfs:label "Town {n}"@en, "Stadt {n}"@de ; dct:subject :port, :market .' for n in range(5)
    ]
    lines += [
        f':writer{n} a :Writer ; rdfs:label "Writer {n}" ; :born :town{chance.randrange(5)} .' for n in range(writers)
    ]
    lines += [
        f':book{n} a :Book ; rdfs:label "Book {n}" ; :author :writer{chance.randrange(writers)} ; '
        f":printedIn :town{chance.randrange(5)} ; :setIn :town{chance.randrange(5)} ; :pages {100 + n} ."
        for n in range(books)
    ]
    return "\n".join(lines)


def books(count):
    return [f"{EX}book{n}" for n in range(count)]
