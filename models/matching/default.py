"""The default method: concepts by their names, and everything else by texts and matched neighbours."""

from pathlib import Path

from models.matching import NO_DECISIONS, Decisions, Scope
from models.matching.concepts import concepts_of, is_part_of_thesaurus, match_concepts
from models.matching.instances import pair_instances
from models.matching.known import known_between
from models.matching.ontologies import align_terms
from models.matching.pairs import Networks
from models.matching.records import as_records, members_of
from models.matching.results import Match


def match(networks: Networks, scope: Scope, decisions: Decisions = NO_DECISIONS) -> list[Match]:
    """Pair the entities of two graphs. If both have concepts, those are paired with each other."""
    networks = first, second = as_records(networks[0]), as_records(networks[1])
    known = known_between(networks, decisions)
    wanted = members_of(first, scope.classes[0]), members_of(second, scope.classes[1])
    concepts = concepts_of(first) & wanted[0], concepts_of(second) & wanted[1]
    if not (concepts[0].any() and concepts[1].any()):
        return pair_instances(networks, wanted, known, scope.many)
    others = wanted[0] & ~is_part_of_thesaurus(first), wanted[1] & ~is_part_of_thesaurus(second)
    matches = match_concepts(networks, concepts, known, scope.many)
    return matches + pair_instances(networks, others, known, scope.many, ignored=concepts)


def align(networks: Networks, wordnet: Path | None, decisions: Decisions = NO_DECISIONS) -> list[Match]:
    """Pair the terms of two ontologies or thesauri. If only one has concepts, they are paired with classes."""
    known = known_between(networks, decisions)
    concepts = concepts_of(networks[0]), concepts_of(networks[1])
    if not (concepts[0].any() and concepts[1].any()):
        return align_terms(networks, known, wordnet)
    thesauri = as_records(networks[0]), as_records(networks[1])  # labels may be on nodes of their own, as in SKOS-XL
    in_thesauri = concepts_of(thesauri[0]), concepts_of(thesauri[1])
    matches = match_concepts(thesauri, in_thesauri, known_between(thesauri, decisions), many=False)
    return matches + align_terms(networks, known, wordnet, ignored=concepts)
