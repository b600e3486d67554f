"""Memory while every model is fitted to `dbpedia`, and to several renamed copies of it."""

import gzip
import tempfile
from pathlib import Path

from benchmarks.common import arguments, dbpedia_files, print_table
from benchmarks.processes import kgbrief, watched
from tests.support.product import sql


def measure(text: bytes, copies: int) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        for copy in range(copies):
            Path(folder, f"{copy}.nt").write_bytes(text.replace(b"/resource/", b"/resource/%d/" % copy))
        db, uri = f"{folder}/kg.db", "http://dbpedia.org/resource/0/France"
        with watched() as usage:
            kgbrief("run", uri, "--source", folder, "--db", db)
        learned = sql(db, "SELECT max(entities) FROM model_versions")[0][0]
    return [copies, f"{learned:,}", f"{usage.seconds:.0f} s", f"{usage.largest:,} MB"]


def main() -> None:
    options = arguments(__doc__, copies="1,3,10")
    text = b"".join(gzip.decompress(path.read_bytes()) for path in dbpedia_files(options.data))
    print_table(
        ["copies", "entities learned from", "time to load and fit", "peak memory"],
        (measure(text, int(copies)) for copies in options.copies.split(",")),
    )


if __name__ == "__main__":
    main()
