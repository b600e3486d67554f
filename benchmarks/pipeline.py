"""CPU for each entity, from an Oxigraph endpoint to SQL rows, beside the stock design's in the same run."""

import logging
import random

from benchmarks.common import (
    arguments,
    dbpedia_files,
    entities_with_abstracts,
    new_database,
    print_table,
    require,
    timed,
)
from benchmarks.stock import stock_task
from tests.support import servers
from workers.config.settings import load_settings
from workers.enrichment import running
from workers.features import connect
from workers.graph import loading
from workers.inputs.uris import to_submission
from workers.runtime import tune_process

STOCK_SAMPLE = 500


def cpu_of_run(endpoint: str, db: str, uris: list[str], **recipe: str) -> float:
    """Seconds for each entity: submitting, fetching, fitting, inference and storing, all in this process."""
    with connect(load_settings(db=db, **recipe)) as context:
        loading.load(context, [endpoint])
        with timed() as spent:
            counts = running.run(context, map(to_submission, uris), concurrency=1)
    require(counts.states["done"] == len(uris), f"not all were done: {counts.states}")
    return spent.cpu / len(uris)


def cpu_of_stock(endpoint: str, db: str, uris: list[str], with_neighbours: bool) -> float:
    task = stock_task(endpoint, db, with_neighbours)
    task.apply((uris[0],), throw=True)
    with timed() as spent:
        for uri in uris[1:]:
            task.apply((uri,), throw=True)
    return spent.cpu / (len(uris) - 1)


def compare(endpoint: str, postgres_url: str | None, uris: list[str], recipe: dict[str, str]) -> list[str]:
    sample = random.Random(1).sample(uris, min(4 * STOCK_SAMPLE, len(uris)))
    with new_database(postgres_url) as db:
        cpu_of_run(endpoint, db, uris[:300], **recipe)  # start-up: imports and compiled kernels
    with new_database(postgres_url) as db, new_database(postgres_url) as stock_db:
        # Before and after, in case the machine's speed drifts.
        before = [cpu_of_stock(endpoint, stock_db, sample[part::4], part == 0) for part in (0, 1)]
        ours = cpu_of_run(endpoint, db, uris, **recipe)
        after = [cpu_of_stock(endpoint, stock_db, sample[part::4], part == 2) for part in (2, 3)]
    stock = [(first + second) / 2 for first, second in zip(before, after, strict=True)]
    steps = ", ".join(f"{name} {method}" for name, method in recipe.items()) or "defaults"
    ratios = [f"{each * 1e3:.2f} ms, {each / ours:.1f}×" for each in stock]
    return [steps, "PostgreSQL" if postgres_url else "SQLite", f"{ours * 1e3:.2f} ms", *ratios]


def main() -> None:
    options = arguments(__doc__, entities=60_000)
    tune_process()
    logging.getLogger("rdflib").setLevel(logging.CRITICAL)
    uris = entities_with_abstracts(options.data)
    uris = random.Random(0).sample(uris, min(options.entities, len(uris)))
    recipes = [{"summarizer": "es-lda", "typer": "none"}, {"typer": "none"}, {}]
    with servers.oxigraph(dbpedia_files(options.data)) as endpoint, servers.postgres() as postgres:
        print(f"{len(uris):,} entities that have an abstract, in random order\n")
        print_table(
            ["steps", "database", "kgbrief", "stock, same triples", "stock, no neighbours"],
            (compare(endpoint.url, url, uris, recipe) for recipe in recipes for url in (None, postgres.url)),
        )


if __name__ == "__main__":
    main()
