"""Jobs through killed and suspended processes, wiped brokers, a restarted database and a source that often fails."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.common import print_table, require, timed
from tests.support import faults, servers
from tests.support.graphs import PREFIXES, books, library
from tests.support.product import labels, sql, started
from tests.support.web import MockServer, Sparql

KILLS = 4


def embedded(jobs: int, folder: Path) -> str:
    db = str(folder / "kg.db")
    (folder / "uris.txt").write_text("\n".join(books(jobs)))
    with MockServer(faults.flaky(Sparql(PREFIXES + library(jobs)))) as source:
        command = "run", "-i", folder / "uris.txt", "--source", source.url, "--db", db
        options = {"env": {"KGBRIEF_BACKOFF_SECONDS": "0.05", "KGBRIEF_LEASE_SECONDS": "2"}, **faults.QUIET}
        with started("load", *command[3:], **options) as load:
            load.wait()
        # Twice while fetching, and twice while storing results.
        for table, share in ((table, share) for table in ("descriptions", "entities") for share in (0.2, 0.5)):
            with started(*command, **options):
                count = f"SELECT count(*) FROM {table}"
                servers.wait_until(lambda count=count, share=share: sql(db, count)[0][0] > jobs * share, 600)
        require(len(labels(db)) < jobs, "the last kill came too late")
        # With no URIs, the second run only joins in the work.
        with started(*command, **options) as run, started("run", "--db", db, **options) as other:
            require(faults.suspend_past_its_lease(db, run), "the suspension came too late")
            require(run.wait() == other.wait() == 0, "the last runs did not succeed")
    return db


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=30_000)
    jobs = parser.parse_args().jobs
    with servers.postgres() as postgres, servers.redis() as redis, timed() as celery_time:
        struck = Counter(faults.storm(jobs, postgres, redis, rounds=2, batch_size=200))
        on_celery = faults.exactly_once(postgres.url)
    with tempfile.TemporaryDirectory() as folder, timed() as embedded_time:
        on_sqlite = faults.exactly_once(embedded(jobs, Path(folder)))
    listed = ", ".join(f"{name} {count}×" for name, count in struck.items())
    print_table(
        ["route", "faults", f"of {jobs:,} jobs, done exactly once", "time"],
        [
            ["Celery", listed, f"{on_celery:,}", f"{celery_time.wall:.0f} s"],
            [
                "embedded",
                f"killed and run again {KILLS}×, suspended 1×",
                f"{on_sqlite:,}",
                f"{embedded_time.wall:.0f} s",
            ],
        ],
    )
    require(on_celery == on_sqlite == jobs, "jobs were lost or repeated")


if __name__ == "__main__":
    main()
