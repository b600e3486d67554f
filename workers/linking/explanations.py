"""Explaining links by the names and the expanded query that they were looked up with."""

from collections.abc import Iterator, Mapping

from models.linking.candidates import find_candidates
from models.linking.expansion import Expansion
from models.linking.linking import Text, to_passage
from models.linking.passages import Span
from workers.context import Context
from workers.db.views import Record
from workers.linking.documents import links_of, read_document
from workers.linking.index import NameIndex

QUERY_WORDS = 8


def explained_links(context: Context, names: Mapping[int, str]) -> Iterator[Record]:
    """Yield what `links_of` does, each link with its `names` and its expanded `query`."""
    base = NameIndex(context)
    for key, name in names.items():
        links = {(link["start_offset"], link["end_offset"]): link for link in links_of(context, {key: name})}
        document = read_document(context, name)
        method = base.method_for(document.options)
        passages = [to_passage(Text(document.text, language=document.language), base)]
        candidates = find_candidates(passages, [list(links)], [document.mentions is not None], base, method.sources)
        expansion = method if isinstance(method, Expansion) else Expansion()
        expanded = expansion.expanded_queries(candidates, passages, QUERY_WORDS)
        explanations: dict[Span, Record] = {
            span: {"names": [query.name, *query.alternatives], "query": words}
            for query, words in zip(candidates.queries, expanded, strict=True)
            for span in query.spans
        }
        yield from (link | explanations.get(span, {}) for span, link in links.items())
