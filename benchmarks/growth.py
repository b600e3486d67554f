"""What a new entity costs in a database ten times larger, and how soon the command answers."""

import random

from benchmarks.common import arguments, dbpedia_files, new_database, print_table, timed
from benchmarks.graphs import triples_in
from benchmarks.pipeline import cpu_of_run
from benchmarks.processes import kgbrief
from tests.support import servers
from workers.config.settings import load_settings
from workers.enrichment import running
from workers.features import connect
from workers.inputs.uris import to_submission
from workers.runtime import tune_process


def cpu_of_newcomers(db: str, uris: list[str]) -> float:
    with connect(load_settings(db=db)) as context, timed() as spent:
        running.run(context, map(to_submission, uris), concurrency=1)
    return spent.cpu / len(uris)


def seconds_for(*words: str, **options: object) -> float:
    with timed() as spent:
        kgbrief(*words, **options)
    return spent.wall


def main() -> None:
    options = arguments(__doc__, size=15_000)
    tune_process()
    uris = [subject for subject, _, _ in triples_in([options.data / "dbpedia/labels.nt.gz"])]
    random.Random(0).shuffle(uris)
    # Just under a tenth of the smaller database, so that neither makes a new model version.
    newcomers, rows = uris[-(options.size // 10 - 1) :], []
    with servers.oxigraph(dbpedia_files(options.data)) as endpoint:
        for size in (options.size, 10 * options.size):
            with new_database(None) as db:
                cpu_of_run(endpoint.url, db, uris[:size])
                rows.append([f"a new entity among {size:,}", f"{cpu_of_newcomers(db, newcomers) * 1e3:.2f} ms of CPU"])
    with new_database(None) as db:
        million = "".join(f"http://kb.example/id/{n}\n" for n in range(1_000_000))
        rows.append(
            [
                "`submit` of a million URIs from a pipe",
                f"{seconds_for('submit', '-i', '-', '--db', db, input=million):.0f} s",
            ]
        )
    rows.append(["`kgbrief --help`, median of 9", f"{sorted(seconds_for('--help') for _ in range(9))[4]:.2f} s"])
    print_table(["what", "cost"], rows)


if __name__ == "__main__":
    main()
