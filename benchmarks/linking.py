"""The accuracy of linking on concepts, places and news, and its false links in prose. Each figure has a floor."""

import itertools
from dataclasses import replace
from pathlib import Path

from benchmarks import linking_sets as sets
from benchmarks.common import arguments, print_table, require
from benchmarks.linking_peers import Dictionary, Gilda, MostPopular
from benchmarks.linking_weights import fit
from models.linking.expansion import Expansion
from models.linking.training import train
from models.linking.weights import shipped
from workers.runtime import tune_process

UNSEEN, SHIPPED, TRAINED = "weights that never saw the base", "shipped weights", "after `train linker`"
TRAINING_SPLITS = {"concepts": "train", "places": "dev", "news": "dev"}
RAW_SOURCES = {"concepts": None, "places": "lgl"}
"""The sets that mark every mention. The news has aliases only for what is marked, so it cannot test spotting."""

RAW_FLOORS = {UNSEEN: (0.61, 0.59), SHIPPED: (0.64, 0.73), TRAINED: (0.76, 0.73)}
GIVEN_FLOORS = {UNSEEN: (0.755, 0.77, 0.67), SHIPPED: (0.79, 0.83, 0.72), TRAINED: (0.87, 0.84, 0.77)}
"""Both are in the order of the tables' columns."""
MAX_CALIBRATION_ERROR = 0.065
EXPANSION_FLOOR = 0.58
MAX_FALSE_LINKS_IN_200_WORDS = 1.0

ABLATION = {
    **{f"{names.upper()}, original query": Expansion(names, "original") for names in ("q", "q+l", "q+g", "q+l+g")},
    "local words": Expansion(query_model="local", local="words", position=False),
    "local words, by position": Expansion(query_model="local", local="words"),
    "local entities": Expansion(query_model="local", position=False),
    "local entities, by position": Expansion(query_model="local"),
    "global": Expansion(query_model="global"),
    "combined": Expansion(),
    "combined, with the entry's text": Expansion(entry_text=True),
}
EXPANSION_GRID = {"alpha": (0.2, 0.4, 0.7), "threshold": (-1, 0, 0.5, 1, 2), "mu": (100, 500, 2500), "sigma": (30, 100)}


def ranked(data: Path) -> None:
    linkers = {
        UNSEEN: {name: fit(data, [other for other in sets.FOLDERS if other != name]) for name in TRAINING_SPLITS},
        SHIPPED: dict.fromkeys(TRAINING_SPLITS, shipped()),
        TRAINED: {
            name: train(sets.examples(data, name, split), sets.open_base(data, name), shipped())
            for name, split in TRAINING_SPLITS.items()
        },
    }
    peers = {
        label: {name: peer(sets.given_names(data, name)) for name in TRAINING_SPLITS}
        for label, peer in (("Gilda", Gilda), ("a pyahocorasick dictionary", Dictionary))
    }
    _raw_text(data, linkers, peers)
    _given_mentions(data, linkers, peers)


def _raw_text(data: Path, linkers: dict, peers: dict) -> None:
    tests = {name: sets.examples(data, name, "test", source) for name, source in RAW_SOURCES.items()}
    scores = {
        label: [sets.on_raw_text(own[name], sets.open_base(data, name), tests[name]) for name in tests]
        for label, own in linkers.items()
    }
    for label, own in peers.items():
        scores[label] = [
            sets.score_raw_links(own[name].annotate([example.text for example in tested]), tested)
            for name, tested in tests.items()
        ]
    header = [f"{name}, {measure}" for name in tests for measure in sets.Spotting._fields]
    print_table(["raw text", *header], ([label, *map(_figure, itertools.chain(*row))] for label, row in scores.items()))
    for label, floors in RAW_FLOORS.items():
        for name, score, floor in zip(tests, scores[label], floors, strict=True):
            require(score.f1 >= floor, f"F1 on {name} with {label} is under {floor}")


def _given_mentions(data: Path, linkers: dict, peers: dict) -> None:
    tests = {name: sets.examples(data, name, "test") for name in TRAINING_SPLITS}
    scores = {
        label: [sets.on_given_mentions(own[name], sets.open_base(data, name), tests[name]) for name in tests]
        for label, own in (linkers | {"the most popular candidate": dict.fromkeys(tests, MostPopular())}).items()
    }
    rows = [[label, *(_figure(score.accuracy) for score in row)] for label, row in scores.items()]
    for label, own in peers.items():
        rows.append([label, *(_figure(_accuracy_of_peer(own[name], tested)) for name, tested in tests.items())])
    print_table(["accuracy on given mentions", *tests], rows)
    errors = ([label, *(_figure(score.calibration_error) for score in scores[label])] for label in linkers)
    print_table(["calibration error", *tests], errors)
    for label, floors in GIVEN_FLOORS.items():
        for name, score, floor in zip(tests, scores[label], floors, strict=True):
            require(score.accuracy >= floor, f"accuracy on {name} with {label} is under {floor}")
    worst = max(score.calibration_error for label in (SHIPPED, TRAINED) for score in scores[label])
    require(worst <= MAX_CALIBRATION_ERROR, f"a calibration error is over {MAX_CALIBRATION_ERROR}")


def _accuracy_of_peer(peer: Gilda | Dictionary, tested: list) -> float:
    right = [
        sets.is_right(peer.ground(example.text[start:end]), answers)
        for example in tested
        for (start, end), answers in example.answers.items()
    ]
    return sum(right) / len(right)


def _figure(value: float) -> str:
    return f"{value:.3f}"


def prose(data: Path) -> None:
    """Link the labelled articles to DBpedia. A link that has no label counts as false."""
    labels, texts = sets.labels("dbpedia", "test"), sets.prose(data, "test")
    documents = sets.prose_sample(data)
    found = sets.raw_links(shipped(), sets.open_base(data, "dbpedia"), [texts[document] for document in documents])
    verdicts = [labels.get((documents[number], *rest)) for number, *rest in found]
    words = sum(len(texts[document].split()) for document in documents)
    false = len(found) - verdicts.count(True)
    row = [f"{words:,}", len(found), false, verdicts.count(None), f"{200 * false / words:.2f}"]
    print_table(["words", "links to DBpedia", "false", "of which unlabelled", "false in 200 words"], [row])
    require(200 * false / words < MAX_FALSE_LINKS_IN_200_WORDS, "prose gets too many false links")


def _fitted_on_dev(data: Path, names: list[str], start: Expansion, constants: list[str]) -> Expansion:
    """Choose one constant at a time, by the mean accuracy on these dev splits."""
    trials = [(sets.open_base(data, name), sets.examples(data, name, "dev")) for name in names]
    best = start
    for constant in constants:
        options = (replace(best, **{constant: value}) for value in EXPANSION_GRID[constant])
        best = max(options, key=lambda option: sum(sets.on_given_mentions(option, *own).accuracy for own in trials))
    return best


def expansion(data: Path) -> None:
    """The paper's ablation. Each row's alpha and threshold are fitted on the dev split of its column."""
    names = ["places", "news"]

    def accuracy(name: str, linker: Expansion) -> float:
        return sets.on_given_mentions(linker, sets.open_base(data, name), sets.examples(data, name, "test")).accuracy

    defaults = [accuracy(name, Expansion()) for name in names]
    rows = [["the defaults", *map(_figure, defaults)]]
    for label, start in ABLATION.items():
        fitted = {name: _fitted_on_dev(data, [name], start, ["alpha", "threshold"]) for name in names}
        rows.append([label, *(_figure(accuracy(name, linker)) for name, linker in fitted.items())])
    print_table(["query-expansion", *names], rows)
    require(min(defaults) >= EXPANSION_FLOOR, f"the accuracy of query-expansion is under {EXPANSION_FLOOR}")


def constants(data: Path) -> None:
    """Print the paper's constants as the dev splits choose them."""
    print(_fitted_on_dev(data, ["places", "news"], Expansion(), list(EXPANSION_GRID) * 2))


def main() -> None:
    options = arguments(__doc__, parts="ranked,prose,expansion")
    tune_process()
    parts = {"ranked": ranked, "prose": prose, "expansion": expansion, "constants": constants}
    for part in options.parts.split(","):
        parts[part](options.data)


if __name__ == "__main__":
    main()
