"""What the reporting views hold, in a form that two databases with the same data must agree on."""

from tests.support.graphs import EX
from tests.support.product import sql, summary

ALL_FACTS = 100
"""A `k` at which a summary no longer depends on the model's ranking."""

WITHOUT_SCORES = {
    "entities": "SELECT uri, label, source, triples, truncated, description FROM report_entities",
    "summaries": "SELECT uri, label, path, predicate_label, value_label, other_values, method FROM report_summaries",
    "asserted types": "SELECT uri, label, type, type_label FROM report_types WHERE origin = 'asserted'",
    "links": "SELECT document, start_offset, end_offset, mention, uri, label, type, method FROM report_links",
    "link candidates": "SELECT document, start_offset, end_offset, uri, label FROM report_link_candidates",
    "digests": "SELECT digest, rank, position, sentence, document, method FROM report_digests",
    "communities": "SELECT uri, community, name, method FROM report_communities",
    "matches": "SELECT uri, match, kind, method FROM report_matches WHERE method <> 'reference'",
    "match candidates": "SELECT uri, match, kind, method FROM report_match_candidates",
}
FROM_THE_MODEL = {
    "ranks": "SELECT uri, rank, triple FROM report_summaries",
    "types": "SELECT uri, rank, type, type_label, origin FROM report_types",
    "doubted types": "SELECT uri, type, likelier_type FROM report_doubted_types",
    "reference matches": "SELECT uri, match, kind FROM report_matches WHERE method = 'reference'",
}
"""These agree only once both databases have a model of the same data."""


def snapshot(db, queries=WITHOUT_SCORES):
    return {name: sorted(map(tuple, sql(db, query)), key=repr) for name, query in queries.items()}


def values(db, name):
    """The labels of the values in an entity's summary."""
    return {value for _, value in summary(db, EX + name)}


def links(db):
    """For each mention, the URI and label that it links to."""
    return {mention: (uri, label) for mention, uri, label in sql(db, "SELECT mention, uri, label FROM report_links")}
