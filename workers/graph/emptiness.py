"""The likely cause, when a graph yields no triples or no entities."""

from collections import Counter
from pathlib import Path

from models.graph.description import Links
from models.graph.vocabulary import Vocabulary
from workers.context import Context
from workers.errors import InputError
from workers.graph.conventions import GraphSample
from workers.graph.store import conventions, sources
from workers.graph.store.sources import SOURCE_GRAPH


def why_no_triples(path: Path) -> str:
    """Say why a file that parses without error may have given nothing."""
    if not path.stat().st_size:
        return "it is empty"
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".json", ".jsonld"}:
        return "JSON-LD drops every key that no @context maps to an IRI, so add one, such as an @vocab"
    if suffixes & {".xml", ".rdf", ".owl"}:
        return "it may be XML of another kind than RDF/XML"
    return "it has only comments, prefixes, a header or lines that were refused"


def require_entities(context: Context) -> None:
    """Raise an error if the source graph consists of files that have triples, and describe no entity."""
    database = context.database
    named = database.read(sources.of_graph)
    if any(source.is_remote for source in named) or not any(source.content_hash and source.triples for source in named):
        return
    vocabulary = database.read(conventions.read_vocabulary, SOURCE_GRAPH)
    sample = GraphSample(database, SOURCE_GRAPH).nodes
    if any(vocabulary.is_entity(iri, links) for iri, links in sample.items()):
        return  # they were forgotten or deleted
    causes = Counter(_why_no_entity(vocabulary, iri, links) for iri, links in sample.items())
    cause = max(causes, key=causes.__getitem__, default="all subjects are blank nodes without a name; give them IRIs")
    triples = sum(source.triples for source in named)
    raise InputError(f"the graph has {triples:,} triples but no entities: {cause}")


def _why_no_entity(vocabulary: Vocabulary, iri: str, links: Links) -> str:
    advice = "`kgbrief inspect` shows how it was read, and how to change that"
    if vocabulary.is_helper(iri, links):
        return f"its subjects were taken for helper nodes; {advice}"
    if vocabulary.is_deprecated(links) or vocabulary.redirect(iri, links):
        return "its subjects are deprecated or redirects; add the file that they lead to"
    if vocabulary.is_class(links):
        return f"it declares classes that have no names; add a file of instances or labels. {advice}"
    return "it only declares properties or the like; add a file of instances with --source"
