"""The speed of linking beside Gilda's, and of search and reconciliation with typos, all through a SQLite database."""

import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks import linking_sets as sets
from benchmarks.common import arguments, dbpedia_files, print_table, require, timed
from benchmarks.linking_peers import Dictionary, Gilda
from benchmarks.workloads import with_typo
from tests.support.servers import program
from workers.config.settings import load_settings
from workers.context import Context
from workers.enrichment import submitting
from workers.features import connect
from workers.graph import loading
from workers.graph.store.sources import REFERENCE_GRAPH
from workers.inputs.documents import Document
from workers.inputs.uris import to_submission
from workers.linking.catalogue import Catalogue
from workers.linking.documents import submit
from workers.linking.index import open_base
from workers.linking.reconciliation import Cell, reconcile
from workers.linking.search import search_cards
from workers.linking.store import index
from workers.queue.waiting import wait_for
from workers.runtime import tune_process

SPLITS = {"places": ("dev", "test"), "concepts": ("train", "dev", "test")}
WARM_UP_TEXTS = 5
SAMPLED_ENTRIES = 1000
TYPOS = 500
MIN_LETTERS = 8
FIRST_FLOOR = 0.95


def _cpu_of_jobs(context: Context, documents: list[Document]) -> float:
    """From submitting to stored rows, with no names or entries cached."""
    with timed() as spent:
        wait_for(context, submit(context, documents), concurrency=1)
    return spent.cpu


def _linking_rows(data: Path, name: str, db: str) -> Iterator[tuple[str, str]]:
    examples = [example for split in SPLITS[name] for example in sets.examples(data, name, split)]
    texts = [example.text for example in examples]
    words = sum(len(text.split()) for text in texts)
    raw = [Document(str(number), text) for number, text in enumerate(texts)]
    marked = [Document(str(number), text, list(answers)) for number, (text, answers) in enumerate(examples)]
    with connect(load_settings(db=db)) as context:
        loading.load(context, [data / sets.FOLDERS[name] / "kb.nt.gz"], graph=REFERENCE_GRAPH)
        with timed() as indexing:
            open_base(context)
        yield "indexing, CPU seconds", f"{indexing.cpu:.1f}"
        _cpu_of_jobs(context, marked[:WARM_UP_TEXTS] + raw[-WARM_UP_TEXTS:])
        own = _cpu_of_jobs(context, raw)
        yield "raw text, words a CPU second", f"{words / own:,.0f}"
        mentions = sum(len(example.answers) for example in examples)
        yield "given mentions a CPU second", f"{mentions / _cpu_of_jobs(context, marked):,.0f}"
        short, long = (_cpu_of_jobs(context, [Document("long", "\n".join(texts[:count]))]) for count in (70, 700))
        yield "CPU for a document ten times as long", f"{long / short:.1f}×"
    with timed() as cold:
        subprocess.run([program("kgbrief"), "link", texts[0][:100], "--db", db], check=True, capture_output=True)
    yield "one short text from a cold command, seconds", f"{cold.wall:.1f}"
    names = sets.given_names(data, name)
    for label, kind in (("Gilda", Gilda), ("the dictionary", Dictionary)):
        peer = kind(names)
        peer.annotate(texts[-WARM_UP_TEXTS:])
        with timed() as spent:
            peer.annotate(texts)
        yield f"{label}, words a CPU second", f"{words / spent.cpu:,.0f}"
        yield f"kgbrief's rate over that of {label}", f"{spent.cpu / own:.2f}×"


def linking(data: Path, folder: str) -> None:
    """The peers work in memory and store nothing. kgbrief goes through its queue, and stores the links."""
    columns = {name: dict(_linking_rows(data, name, f"{folder}/{name}.db")) for name in SPLITS}
    rows = ([label, *(column[label] for column in columns.values())] for label in columns["places"])
    print_table(["linking", *columns], rows)


def _finders(context: Context) -> dict[str, Callable[[str], list[str]]]:
    """Each gives the labels that it finds for a name, the best first."""
    for_search, catalogue = Catalogue(context), Catalogue(context)  # so that neither finds the other's cache filled

    def by_reconciling(name: str) -> list[str]:
        with catalogue.current():
            return [candidate.entity.label for candidate in reconcile(catalogue, [Cell(name, [], {})])[0]]

    def by_searching(name: str) -> list[str]:
        return [card["label"] for card in search_cards(context, for_search, name, 0, 20)]

    return {"search": by_searching, "reconciliation": by_reconciling}


def typos(data: Path, folder: str) -> None:
    """Each name is asked for once, alone. Any entity that has the label is right. Only those asked for have cards."""
    chance = random.Random(0)
    with connect(load_settings(db=f"{folder}/dbpedia.db", summarizer="es-lda", typer="none")) as context:
        loading.load(context, dbpedia_files(data))
        base = open_base(context)
        keys = context.database.read(index.sample, SAMPLED_ENTRIES)
        asked = [entry for entry in base.entries(keys).values() if sum(map(str.isalpha, entry.title)) >= MIN_LETTERS]
        wait_for(context, submitting.submit(context, [to_submission(entry.iri) for entry in asked]), concurrency=1)
        rows, lowest = [], 1.0
        for interface, find in _finders(context).items():
            find("Paris")
            firsts, seconds = [], []
            for entry in chance.sample(asked, TYPOS):
                with timed() as spent:
                    firsts.append(find(with_typo(entry.title, chance))[:1] == [entry.title])
                seconds.append(spent.cpu)
            milliseconds = (f"{1000 * value:.1f}" for value in np.percentile(seconds, [50, 95]))
            rows.append([interface, f"{np.mean(firsts):.3f}", *milliseconds])
            lowest = min(lowest, np.mean(firsts))
        size = context.database.read(index.count_entries)
    print_table([f"a label with a typo, among {size:,}", "found first", "median CPU, ms", "95th percentile"], rows)
    require(lowest >= FIRST_FLOOR, f"fewer than {FIRST_FLOOR:.0%} of labels are found first")


def main() -> None:
    options = arguments(__doc__, parts="linking,typos", keep="")
    tune_process()
    with ExitStack() as stack:
        folder = options.keep or stack.enter_context(tempfile.TemporaryDirectory())
        for part in options.parts.split(","):
            {"linking": linking, "typos": typos}[part](options.data, folder)


if __name__ == "__main__":
    main()
