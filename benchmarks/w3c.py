"""The positive tests of the W3C's RDF 1.1 suites, through kgbrief's reader."""

import io
import json
import tarfile
from collections import Counter
from pathlib import PurePath

import pyoxigraph

from api_client.rdf import EXTENSIONS, RdfError, read_quads
from benchmarks.common import arguments, print_table, require


def canonical(quads: list[pyoxigraph.Quad]) -> set[str]:
    dataset = pyoxigraph.Dataset(quads)
    dataset.canonicalize(pyoxigraph.CanonicalizationAlgorithm.UNSTABLE)
    return set(map(str, dataset))


def passes(test: dict, files: dict[str, bytes]) -> bool:
    syntax = EXTENSIONS[PurePath(test["input"]).suffix]
    try:
        quads = set(read_quads(io.BytesIO(files[test["input"]]), syntax, test["base"]))
    except RdfError:
        return False
    if len(quads) != test["statements"] or not test["expected"]:
        return len(quads) == test["statements"]
    lines = (" ".join(term if term[0] in '"_' else f"<{term}>" for term in quad if term) + " ." for quad in quads)
    found, expected = (
        canonical(list(pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_QUADS)))
        for text in ("\n".join(lines), files[test["expected"]])
    )
    return found == expected


def main() -> None:
    with tarfile.open(arguments(__doc__).data / "w3c-rdf/w3c-rdf11-positive.tar.gz") as archive:
        files = {file.name.removeprefix("./"): archive.extractfile(file).read() for file in archive if file.isfile()}
    tests = [json.loads(line) for line in files["index.jsonl"].splitlines()]
    failed = [test for test in tests if not passes(test, files)]
    totals = Counter(test["format"] for test in tests)
    failures = Counter(test["format"] for test in failed)
    print_table(["format", "passed", "of"], ([name, count - failures[name], count] for name, count in totals.items()))
    require(not failed, ", ".join(test["input"] for test in failed))


if __name__ == "__main__":
    main()
