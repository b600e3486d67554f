"""Memory while every model is fitted to ten renamed copies of `dbpedia`."""

import gzip
import subprocess
import tempfile
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, print_table
from benchmarks.full_graph import watch
from tests.support.product import sql, started


def main() -> None:
    options = arguments(__doc__, copies=10)
    with tempfile.TemporaryDirectory() as folder:
        text = b"".join(gzip.decompress(path.read_bytes()) for path in dbpedia_files(options.data))
        for copy in range(options.copies):
            Path(folder, f"{copy}.nt").write_bytes(text.replace(b"/resource/", b"/resource/%d/" % copy))
        db, uri = f"{folder}/kg.db", "http://dbpedia.org/resource/0/France"
        with started("run", uri, "--source", folder, "--db", db, stdout=subprocess.DEVNULL) as run:
            *_, seconds, peak = watch(run, [], db, "")
        learned = sql(db, "SELECT max(entities) FROM model_versions")[0][0]
    print_table(["entities learned from", "time to load and fit", "peak memory"], [[f"{learned:,}", seconds, peak]])


if __name__ == "__main__":
    main()
