"""Random edits, drops, changesets, forgets, corrections and interruptions, each sequence compared with a fresh run."""

import argparse
import tempfile
from collections import Counter

from benchmarks.common import new_database, print_table, require, timed
from tests.support import sequences, servers

POSTGRES_EVERY = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first sequence")
    parser.add_argument("--count", type=int, default=500)
    options = parser.parse_args()
    played, passed, interrupted = Counter(), Counter(), Counter()
    with servers.postgres("fsync=off") as postgres, timed() as spent:
        for seed in range(options.first, options.first + options.count):
            database, url = ("SQLite", None) if seed % POSTGRES_EVERY else ("PostgreSQL", postgres.url)
            played[database] += 1
            with new_database(url) as db, tempfile.TemporaryDirectory() as folder:
                try:
                    interrupted[database] += sequences.play(seed, db, folder)
                    passed[database] += 1
                except sequences.Mismatch as mismatch:
                    replay = f"python -m benchmarks.sequences --first {seed} --count 1"
                    print(f"{mismatch}\nTo play it again on {database}: {replay}\n", flush=True)
    print_table(
        ["database", "sequences", "equal to a fresh run", "commands interrupted in those"],
        [[database, count, passed[database], interrupted[database]] for database, count in played.items()],
    )
    print(f"{spent.wall:.0f} s")
    require(passed == played, "some sequences differ from a fresh run")


if __name__ == "__main__":
    main()
