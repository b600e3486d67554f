"""All of `dbpedia` through the command: from files on SQLite, and from Oxigraph on Celery, Redis and PostgreSQL."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, print_table, require
from benchmarks.processes import kgbrief, watched
from tests.support import servers
from tests.support.product import job_states, sql, started


def measure(db: str, *words: object) -> list[str]:
    with watched() as usage:
        kgbrief("run", *words, "--db", db)
    require(list(job_states(db)) == ["done"], f"jobs ended as {job_states(db)}")
    summarized = sql(db, "SELECT count(*) FROM report_summaries WHERE rank = 1")[0][0]
    return [f"{summarized:,}", f"{usage.seconds:.0f} s", f"{usage.largest:,} MB"]


def main() -> None:
    options = arguments(__doc__, routes="files,endpoint")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        db = str(folder / "files.db")
        rows = [["files, SQLite", *measure(db, "--source", options.data / "dbpedia")]]
        if "endpoint" in options.routes:
            (folder / "uris.txt").write_text("\n".join(uri for (uri,) in sql(db, "SELECT uri FROM report_entities")))
            endpoint = stack.enter_context(servers.oxigraph(dbpedia_files(options.data)))
            db, broker = (stack.enter_context(each()).url for each in (servers.postgres, servers.redis))
            for _ in range(2):
                stack.enter_context(started("worker", "--concurrency", 1, "--db", db, "--broker", broker))
            words = "-i", folder / "uris.txt", "--source", endpoint.url, "--broker", broker
            rows.append(["Oxigraph, two workers, Redis, PostgreSQL", *measure(db, *words)])
    print_table(["route", "entities summarized", "time", "largest process"], rows)


if __name__ == "__main__":
    main()
