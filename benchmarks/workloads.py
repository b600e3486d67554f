"""Inputs of two sizes for timing every feature. No method was tuned to them, or to their sizes."""

import gzip
import json
import random
import string
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import records
from benchmarks.graphs import triples_in
from models.graph.terms import parse_literal
from models.graph.vocabulary import expand

ENTITY = expand("wd:Q")


@dataclass
class Workload:
    folder: Path
    uris: list[str]
    looked_up: list[str]
    names: list[str]
    texts: dict[str, str]
    papers: list[str]
    sizes: dict[str, str]


def _graph_text(data: Path, entities: int | None) -> bytes:
    files = sorted((data / "wikidata").glob("*.nt.gz"))
    lines = [line for path in files for line in gzip.decompress(path.read_bytes()).splitlines(True)]
    if entities:
        subjects = sorted({line.split()[0] for line in lines if line.startswith(f"<{ENTITY}".encode())})
        kept = set(random.Random(0).sample(subjects, entities))
        lines = [line for line in lines if line.split()[0] in kept]
    return b"".join(lines)


def _ontology(space: str, names: list[str]) -> str:
    return "".join(
        f"<{space}C{n}> <{expand('rdfs:subClassOf')}> <{space}C{n // 4}> .\n"
        f"<{space}C{n}> <{expand('rdfs:label')}> {json.dumps(name, ensure_ascii=False)} .\n"
        for n, name in enumerate(names)
    )


def with_typo(name: str, chance: random.Random) -> str:
    """Add, drop or change one letter of a name, or swap it with the next character."""
    place = chance.choice([place for place, character in enumerate(name) if character.isalpha()] or [0])
    head, letter, tail = name[:place], name[place : place + 1], name[place + 1 :]
    other = chance.choice(string.ascii_lowercase.replace(letter.lower(), ""))
    endings = other + letter + tail, tail, other + tail, tail[:1] + letter + tail[1:]
    return head + chance.choice([ending for ending in endings if ending != letter + tail])


def make_workload(data: Path, folder: Path, is_large: bool) -> Workload:
    """The large one is ten times what is taken as usual: 5,000 entities, a day's news, ten papers, and so on."""
    folder.mkdir()
    text, chance = _graph_text(data, None if is_large else 200), random.Random(0)
    copies = [text.replace(b"/entity/Q", b"/entity/Q%d" % copy) for copy in range(1, 4 if is_large else 2)]
    (folder / "graph.nt.gz").write_bytes(gzip.compress(b"".join(copies), 1))
    (folder / "a.nt").write_bytes(text)
    other = (line for line in text.splitlines(True) if chance.random() > 0.2)
    (folder / "b.nt").write_bytes(b"".join(other).replace(b"www.wikidata.org/entity/Q", b"other.example/"))
    triples = list(triples_in([folder / "graph.nt.gz"]))
    uris = sorted({subject for subject, _, _ in triples if subject.startswith(ENTITY)})
    labels = sorted({parse_literal(value).text for _, name, value in triples if name == expand("rdfs:label")})
    classes = chance.sample(labels, 10_000 if is_large else 50)
    (folder / "a-ontology.nt").write_text(_ontology("http://a.example/", classes))
    (folder / "b-ontology.nt").write_text(_ontology("http://b.example/", [name[1:] or name for name in classes]))

    news = [each["text"] for each in records(data / "linking-news/test.jsonl.gz")]
    texts = {str(n): each for n, each in enumerate(news * 10 if is_large else news[:1])}
    papers = [
        " ".join(part["text"] for part in each["documents"])
        for each in records(data / "text-summarization/aclsum.jsonl.gz")[: 100 if is_large else 1]
    ]
    names = chance.sample(labels, 5000 if is_large else 10)
    names[::2] = [with_typo(name, chance) for name in names[::2]]
    looked_up = chance.sample(uris, 2000 if is_large else 1)
    (folder / "texts.jsonl").write_text("".join(json.dumps({"id": n, "text": texts[n]}) + "\n" for n in texts))
    (folder / "papers.jsonl").write_text(json.dumps({"id": "all", "documents": [{"text": each} for each in papers]}))
    (folder / "asked.json").write_text(json.dumps({"names": names, "labels": labels, "uris": looked_up}))
    sizes = dict.fromkeys(("enrich", "export", "communities", "topics"), f"{len(uris):,} entities") | {
        "read": f"{len(looked_up):,} by URI",
        "link": f"{len(texts):,} texts",
        "link at once": f"{len(texts):,} texts",
        "digest": f"{sum(len(each.split()) for each in papers):,} words",
        "reconcile": f"{len(names):,} names, half with a typo",
        "match": f"{len(uris) // len(copies):,} entities twice",
        "align": f"{len(classes):,} classes twice",
    }
    return Workload(folder, uris, looked_up, names, texts, papers, sizes)
