"""An account of how a sample of a graph is read, for its user to check."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from models.graph import paths
from models.graph.description import Description, Links
from models.graph.prefixes import abbreviate
from models.graph.terms import is_iri, local_name
from models.graph.vocabulary import RDF_TYPE, Role, Vocabulary

ENTITY, HELPER, OTHER = "entity", "helper", "no card"
UNTYPED = "(no class)"


@dataclass(frozen=True)
class Decision:
    """What one class, predicate or path is taken for."""

    term: str
    taken_as: str
    """For a class `ENTITY`, `HELPER` or `OTHER`, and else a role."""
    count: int
    """How many nodes of the sample have it."""
    origin: str
    """`settings`, `graph` if it was discovered, `standard`, `name` if its name suggests it, or `default`."""


def classes(vocabulary: Vocabulary, sample: Mapping[str, Links]) -> list[Decision]:
    """What the members of each class are taken for, the largest classes first."""
    counts: Counter[tuple[str, str]] = Counter()
    for iri, links in sample.items():
        verdict = HELPER if vocabulary.is_helper(iri, links) else ENTITY if vocabulary.is_entity(iri, links) else OTHER
        names = list(filter(is_iri, vocabulary.terms(links, Role.TYPE))) or [UNTYPED]
        if RDF_TYPE not in links and verdict == HELPER:
            names = sorted(vocabulary.helper_marks.intersection(links))
        counts.update((name, verdict) for name in names)

    def origin(name: str) -> str:
        if name in vocabulary.chosen_classes:
            return "settings"
        if name in vocabulary.standards.helpers or name in vocabulary.standards.schema_terms:
            return "standard"
        is_content = name in vocabulary.standards.class_terms and vocabulary.conventions.classes_are_entities
        return "graph" if name in vocabulary.conventions.helpers or is_content else "default"

    return [Decision(name, verdict, count, origin(name)) for (name, verdict), count in counts.most_common()]


def roles(vocabulary: Vocabulary, records: Sequence[Description]) -> list[Decision]:
    """The predicates and paths of the records that are more or less than plain facts, role by role."""
    counts = Counter(path for record in records for path in set(map(paths.without_notes, record.outgoing)))
    decisions = [
        Decision(path, role.value, count, vocabulary.origin(path))
        for path, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        if (role := vocabulary.role(path)) is not Role.FACT
    ]
    order = [role.value for role in Role]
    return sorted(decisions, key=lambda decision: order.index(decision.taken_as))


def as_settings(
    vocabulary: Vocabulary, of_classes: Sequence[Decision], of_predicates: Sequence[Decision]
) -> dict[str, list[str]]:
    """The `vocabulary` setting that states these decisions, with names in their order of preference."""
    terms: dict[str, list[str]] = {}
    for decision in (*of_classes, *of_predicates):
        if decision.taken_as != OTHER and decision.term != UNTYPED and decision.term not in paths.STAND_INS:
            terms.setdefault(decision.taken_as, []).append(decision.term)
    # A class that entities share with helpers cannot be stated to be either.
    mixed = set(terms.get(ENTITY, ())).intersection(terms.get(HELPER, ()))
    preference = {path: place for place, path in enumerate(vocabulary.predicates[Role.LABEL])}
    in_order = {name: sorted(found, key=lambda term: preference.get(term, 0)) for name, found in terms.items()}
    settings = {name: [abbreviate(term) for term in found if term not in mixed] for name, found in in_order.items()}
    return {name: found for name, found in settings.items() if found}


def short_name(term: str) -> str:
    """A class, predicate or path in few characters: with built-in prefixes, or else by its local names."""
    if term == UNTYPED:
        return term
    if term in paths.STAND_INS:
        return "(given and family name)" if term == paths.NAME else "(told by the kind of its helper)"
    return " / ".join(local_name(iri) if abbreviate(iri) == iri else abbreviate(iri) for iri in term.split())
