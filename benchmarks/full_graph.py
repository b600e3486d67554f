"""All of `dbpedia` through the command: from files on SQLite, and from Oxigraph on Celery, Redis and PostgreSQL."""

import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, print_table, require
from tests.support import servers
from tests.support.product import children_of, job_states, sql, started


def peak_megabytes(pid: int) -> int:
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
    return 0


def watch(run: subprocess.Popen, others: list[subprocess.Popen], db: str, route: str) -> list[object]:
    """Wait for `run`, and report the largest peak among these processes and their children."""
    began, peak = time.monotonic(), 0
    while run.poll() is None:
        peak = max(peak, *(peak_megabytes(pid) for each in (run, *others) for pid in (each.pid, *children_of(each))))
        time.sleep(0.5)
    seconds, states = time.monotonic() - began, job_states(db)
    require(run.returncode == 0 and list(states) == ["done"], f"exit status {run.returncode}, jobs {states}")
    summarized = sql(db, "SELECT count(*) FROM report_summaries WHERE rank = 1")[0][0]
    return [route, f"{summarized:,}", f"{seconds:.0f} s", f"{peak:,} MB"]


def main() -> None:
    options = arguments(__doc__, routes="files,endpoint")
    quiet = {"stdout": subprocess.DEVNULL}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        db = str(folder / "files.db")
        with started("run", "--source", options.data / "dbpedia", "--db", db, **quiet) as run:
            rows = [watch(run, [], db, "files, SQLite")]
        if "endpoint" in options.routes:
            (folder / "uris.txt").write_text("\n".join(uri for (uri,) in sql(db, "SELECT uri FROM report_entities")))
            endpoint = stack.enter_context(servers.oxigraph(dbpedia_files(options.data)))
            db = stack.enter_context(servers.postgres()).url
            shared = "--db", db, "--broker", stack.enter_context(servers.redis()).url
            workers = [stack.enter_context(started("worker", "--concurrency", 1, *shared)) for _ in range(2)]
            with started("run", "-i", folder / "uris.txt", "--source", endpoint.url, *shared, **quiet) as run:
                rows.append(watch(run, workers, db, "Oxigraph, two workers, Redis, PostgreSQL"))
    print_table(["route", "entities summarized", "time", "largest process"], rows)


if __name__ == "__main__":
    main()
