"""Fit the logistic models of `models/matching/weights.json`, and write that file.

`--without PREFIX` leaves out the sets whose names start so, which lets `matching` measure them as unseen.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks import matching_sets
from benchmarks.common import arguments
from benchmarks.matching_sets import Case, cases, diseases, excerpt, misspelt_names, with_fewer_partners
from models.matching import instances, ontologies, weights
from models.matching.assignment import assign
from models.matching.known import known_between
from models.matching.pairs import NodePairs
from models.matching.records import as_records, members_of
from models.matching.self_training import second_look
from models.matching.terms import Terms
from workers.runtime import tune_process

HEAVIEST_CASE = 1000
"""A case weighs at most as much as this many pairs."""
INCOMPLETE = "amazon-google", "walmart-amazon", "dblp-acm-sparse"
"""Sets that lack gold pairs already. With more removed, true pairs that are not listed would dominate."""
VARIANTS = 3
"""Each of the other sets is learned from in this many variants, so those count as many times over."""
WITHOUT_PARTNERS = 0.35
"""The factor on the weight of a case with no true pairs, which users seldom bring."""
EXCERPTS = 8
EXCERPT_SIZE = 12
NAME_LIST_SIZES = [3000, 300, *[20] * 12]
COSTS = {"first_look": 3, "second_look": 3, "versions": 10, "independent_designs": 30}

AGAINST = {
    "words_replaced",
    "words_added",
    "words_misspelt",
    "identifiers_missing",
    "unpartnered",
    "misfit",
    "traits_misfit",
    "is_replacement",
    "inexact_in_a_crowd",
}
"""The features that may only count against a pair. All others may only count for it.

Left free, features that rise together get large weights of opposite signs, which do not carry over to other graphs.
"""


class Examples(NamedTuple):
    evidence: weights.Evidence
    is_right: np.ndarray
    weight: float


def examples_of(case: Case, nodes: NodePairs, evidence: weights.Evidence, is_used: np.ndarray) -> Examples:
    first, second = case.networks
    pairs = zip(*nodes.where(is_used), strict=True)
    is_right = np.array([(first.iris[left], second.iris[right]) in case.gold for left, right in pairs], bool)
    weight = min(1, HEAVIEST_CASE / max(len(is_right), 1)) * (1 if case.gold else WITHOUT_PARTNERS)
    weight *= VARIANTS if case.name in INCOMPLETE else 1
    return Examples({name: values[is_used] for name, values in evidence.items()}, is_right, weight)


def fit(model: weights.Model, parts: list[Examples]) -> None:
    """Fit one model, and put it among the shipped weights of this process."""
    names = list(parts[0].evidence)
    matrix = np.vstack([np.column_stack([part.evidence[name] for name in names]) for part in parts])
    importance = np.concatenate([np.full(len(part.is_right), part.weight) for part in parts])
    is_right = np.concatenate([part.is_right for part in parts])
    matrix = np.column_stack([np.ones(len(matrix)), matrix])

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, penalised = matrix @ values, np.append(0, values[1:])
        loss = importance @ (np.logaddexp(0, log_odds) - is_right * log_odds) + penalised @ penalised / COSTS[model] / 2
        return loss, (importance * (expit(log_odds) - is_right)) @ matrix + penalised / COSTS[model]

    bounds = [(None, None), *((None, 0) if name in AGAINST else (0, None) for name in names)]
    values = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    weights.shipped_weights()[model] = {
        name: round(float(value), 3) for name, value in zip([weights.BIAS, *names], values, strict=True)
    }


def instance_cases(data: Path, without: str) -> Iterator[Case]:
    """Each set as it is, with fewer partners and with none, and small excerpts of it."""
    for case in matching_sets.instance_cases(data):
        if case.name == "person2" or (without and case.name.startswith(without)):  # Person 2 is not one to one
            continue
        yield case
        if case.name not in INCOMPLETE:
            yield with_fewer_partners(case, 1 / 3, "half", seed=1)
            yield with_fewer_partners(case, 0, "none", seed=1)
        if case.name != "dblp-acm-sparse":
            for seed in range(EXCERPTS):
                yield with_fewer_partners(excerpt(case, EXCERPT_SIZE, seed), 0.5, "excerpt")
        if case.name == "dbp-fb":
            for seed, size in enumerate(NAME_LIST_SIZES):
                yield with_fewer_partners(misspelt_names(case, size, seed), 0.5, "excerpt")


def find_candidates(case: Case) -> tuple[Case, instances.Candidates]:
    networks = first, second = as_records(case.networks[0]), as_records(case.networks[1])
    wanted = members_of(first, case.classes[0]), members_of(second, case.classes[1])
    return replace(case, networks=networks), instances.find_instances(networks, wanted, known_between(networks).same)


def fit_looks(found: list[tuple[Case, instances.Candidates]]) -> None:
    first_examples, second_examples = [], []
    for case, candidates in found:
        pairs, comparison = candidates
        is_used = pairs.is_assigned & ~comparison.is_contradicted
        first_examples.append(examples_of(case, pairs.nodes, instances.first_look(candidates), is_used))
    fit("first_look", first_examples)
    for case, candidates in found:
        pairs, comparison = candidates
        if evidence := second_look(pairs, comparison, instances.first_probabilities(candidates)):
            is_used = assign(pairs.nodes, evidence["learned_score"]) & ~comparison.is_contradicted
            second_examples.append(examples_of(case, pairs.nodes, evidence, is_used))
    fit("second_look", second_examples)


def fit_ontologies(data: Path, without: str, wordnet: Path) -> None:
    examples = defaultdict(list)
    for case in (*cases(data / "oaei-benchmark"), *cases(data / "oaei-conference"), diseases(data, seed=1)):
        if without and case.name.startswith(without):
            continue
        for folder in (None, wordnet):
            first, second = (Terms(network, folder) for network in case.networks)
            candidates = ontologies.find_terms(first, second, known_between(case.networks).same, folder)
            order = candidates.evidence["score" if candidates.model == "versions" else "margin"]
            is_used = candidates.is_possible & assign(candidates.nodes, order)
            examples[candidates.model].append(examples_of(case, candidates.nodes, candidates.evidence, is_used))
    for model, parts in examples.items():
        fit(model, parts)


def main() -> None:
    options = arguments(__doc__, parts="instances,ontologies", without="", wordnet="/usr/share/wordnet")
    tune_process()
    if "instances" in options.parts:
        fit_looks([find_candidates(case) for case in instance_cases(options.data, options.without)])
    if "ontologies" in options.parts:
        fit_ontologies(options.data, options.without, Path(options.wordnet))
    weights.PATH.write_text(json.dumps(weights.shipped_weights(), indent=2) + "\n")


if __name__ == "__main__":
    main()
