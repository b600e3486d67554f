"""Small graphs for the tests of matching."""

import random

from benchmarks.matching_sets import to_network
from models.graph.vocabulary import expand
from models.matching import NO_DECISIONS, Scope, default

A, B = "http://a.example/", "http://b.example/"
LABEL, TYPE, SAME_AS = expand("rdfs:label"), expand("rdf:type"), expand("owl:sameAs")


def accepted(matches):
    return {(match.uri.removeprefix(A), match.match.removeprefix(B)) for match in matches if match.accepted}


def match(first, second, many=False, decisions=NO_DECISIONS):
    return default.match((to_network(first), to_network(second)), Scope(many=many), decisions)


def matched(first, second, **options):
    return accepted(match(first, second, **options))


def aligned(first, second):
    return accepted(default.align((to_network(first), to_network(second)), None))


def made_up(count, seed=0):
    generator = random.Random(seed)
    return ["".join(generator.choices("abcdefghiklmnoprstu", k=8)) for _ in range(count)]


def labelled(space, names):
    return [(f"{space}{n}", LABEL, f'"{name}"') for n, name in enumerate(names)]


def themselves(count):
    return {(str(n), str(n)) for n in range(count)}
