"""How many of the facts that people chose in ESBM fit in a budget of tokens, in kgbrief's order and in the source's."""

from collections.abc import Iterator

import numpy as np

from benchmarks.common import arguments, print_table, require
from benchmarks.esbm import DATASETS, SIZES, SUBSETS, Esbm
from models.summaries import briefs, ranked
from models.summaries.briefs import CHARACTERS_IN_A_TOKEN, BriefFact, Heading
from models.summaries.selection import choose, to_lines
from models.summaries.summarizer import Ranking
from models.summaries.training import fit_ranker

BUDGETS = (100, 200)
FLOORS = {100: 0.45, 200: 0.62}
Facts = dict[str, BriefFact]
"""An entity's facts in some order, by their triples."""


def in_words(esbm: Esbm, ranking: Ranking, rows: list[list[int]]) -> list[Facts]:
    lines = to_lines(esbm.facts, esbm.evidence.values, ranking, rows)
    return [
        {esbm.facts.triple(row): briefs.to_fact(line) for row, line in zip(its_rows, its_lines, strict=True)}
        for its_rows, its_lines in zip(rows, lines, strict=True)
    ]


def rankings(esbm: Esbm) -> Iterator[tuple[np.ndarray, Ranking]]:
    """The entities of each fold of ESBM's protocol, with the ranking of a model that has not seen them."""
    for name in DATASETS:
        for fold in range(SUBSETS):
            offset = np.where(esbm.dataset == name, (esbm.subset - fold) % SUBSETS, -1)
            ranker = fit_ranker(esbm.facts, esbm.features, esbm.rates, np.isin(offset, (0, 1, 2)))
            yield offset == 4, ranked.Ranked(lambda ranker=ranker: ranker).rank(esbm.facts, esbm.evidence)


def as_brief(heading: Heading, facts: Facts, budget: int) -> set[str]:
    chosen = {id(fact) for fact in briefs.choose(heading, list(facts.values()), budget)}
    require(len(briefs.write(heading, list(facts.values()), budget)) <= CHARACTERS_IN_A_TOKEN * budget, "too long")
    return {triple for triple, fact in facts.items() if id(fact) in chosen}


def as_ntriples(triples: list[str], budget: int) -> set[str]:
    ends = np.cumsum([len(triple) + 1 for triple in triples])
    return {triple for triple, end in zip(triples, ends, strict=True) if end <= CHARACTERS_IN_A_TOKEN * budget}


def main() -> None:
    esbm = Esbm(arguments(__doc__).data / "esbm")
    facts, count = esbm.facts, len(esbm.entities)
    ours: list[Facts] = [{}] * count
    for is_tested, ranking in rankings(esbm):
        rows = list(choose(facts, esbm.evidence.values, ranking, briefs.MAX_FACTS, standalone=True))
        ours = [
            new if tested else old
            for old, new, tested in zip(ours, in_words(esbm, ranking, rows), is_tested, strict=True)
        ]
    unranked = in_words(esbm, ranking, [list(range(*facts.starts[place : place + 2])) for place in range(count)])
    listed = [entity["triples"] for entity in esbm.entities]
    theirs = [
        {triple: its[triple] for triple in triples if triple in its}
        for its, triples in zip(unranked, listed, strict=True)
    ]
    headings = [Heading(entity["uri"], name) for entity, name in zip(esbm.entities, facts.names, strict=True)]

    def share(fitting: list[set[str]], k: int) -> float:
        pairs = zip(fitting, esbm.gold, strict=True)
        return float(np.mean([len(shown.intersection(chosen)) / k for shown, gold in pairs for chosen in gold[k]]))

    table = []
    for budget in BUDGETS:
        fitting = [[as_brief(*pair, budget) for pair in zip(headings, order, strict=True)] for order in (ours, theirs)]
        fitting.append([as_ntriples(triples, budget) for triples in listed])
        for k in SIZES:
            best, same_form, raw = (share(shown, k) for shown in fitting)
            table.append([budget, k, f"{best:.3f}", f"{same_form:.3f}", f"{best / same_form:.2f}", f"{raw:.3f}"])
            require(best >= FLOORS[budget], f"{best:.3f} of the facts fit in {budget} tokens")
    header = ["tokens", "facts chosen", "kgbrief", "source's order", "ratio", "source's order, as N-Triples"]
    print_table(header, table)


if __name__ == "__main__":
    main()
