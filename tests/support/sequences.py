"""Random sequences of ordinary use, after which every view must equal that of a fresh run.

A `Scenario` changes the data, tells kgbrief as a user would, and remembers only what a fresh run needs.
"""

import io
import json
import random
import shlex
import signal
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

from tests.support.graphs import EX
from tests.support.interruptions import exit_status, forked, nth
from tests.support.product import job_states
from tests.support.views import ALL_FACTS, FROM_THE_MODEL, snapshot
from tests.support.web import MockServer, Sparql

STEPS = 10
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
LABEL, COMMENT, TYPE = f"<{RDFS}label>", f"<{RDFS}comment>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
NAMES = [
    "Ada Quill",
    "Tom Harrow",
    "Mina Sedge",
    "Ostmere Quay",
    "Tarn Bridge",
    "Skerry Point",
    "Velm Abbey",
    "Fenwick Reach",
    "Marsh Kiln",
    "Ivo Brandt",
    "Lena Okoro",
    "Corvin Hall",
]
CLASSES = ["<http://schema.org/Person>", "<http://schema.org/Place>"]
RELATIONS = [f"<{EX}knows>", f"<{EX}near>"]
ENTITIES = [f"{EX}e{number}" for number in range(12)]
ANCHOR = EX + "anchor"
"""An entity that never changes. Running it works through the queue, and submits nothing else."""
ANCHOR_TRIPLES = {(ANCHOR, LABEL, '"Anchor Stone"')}
INTERRUPTIONS = [signal.SIGKILL, signal.SIGINT, signal.SIGSTOP]
SHORT_LEASE = {"KGBRIEF_LEASE_SECONDS": "0.3"}


class Mismatch(AssertionError):
    """A sequence went wrong. The message lists its steps."""


def ntriples(triples):
    return "".join(f"<{subject}> {predicate} {value} .\n" for subject, predicate, value in sorted(triples))


def subjects_of(triples):
    return {subject for subject, _, _ in triples}


def objects_of(triples):
    return {value[1:-1] for _, _, value in triples if value.startswith(f"<{EX}")}


class Scenario:
    """The steps that do not depend on where the graph comes from."""

    def __init__(self, chance, db):
        self.chance, self.db = chance, db
        self.log, self.interrupted = [], 0
        self.named, self.forgotten = {ANCHOR}, set()
        self.documents, self.corrections, self.digested = {}, {}, set()
        self.language, self.excluded = "en", set()
        self.has_communities = self.has_matches = False

    def pick(self, choices):
        return self.chance.choice(sorted(choices))

    def kgbrief(self, *arguments, db=None, allowed=(0,)):
        """Run a command, and return whether it succeeded."""
        self.log.append(f"kgbrief {shlex.join(map(str, arguments))}")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as printed:
            status = exit_status([*arguments, "--db", db or self.db])
        assert status in allowed, f"exit status {status}: {printed.getvalue()}"
        return status == 0

    def tell(self, *arguments, repeated=(0,)):
        """Run a command. Sometimes it is interrupted, and then run again, as its message advises."""
        if self.chance.random() > 0.2:
            self.kgbrief(*arguments)
            return
        how, transaction = self.chance.choice(INTERRUPTIONS), self.chance.randint(1, self.chance.choice([30, 120]))
        self.log.append(f"# {how.name} before transaction {transaction} of the next command, which is then repeated")
        env = SHORT_LEASE if how is signal.SIGSTOP else {}
        with forked(*arguments, "--db", self.db, how=how, at=nth(transaction), env=env) as first:
            is_suspended = first.wait() is None
            self.interrupted += first.status != 0
            self.kgbrief(*arguments, allowed=repeated)
            if is_suspended:
                first.resume()

    def maybe_later(self):
        """Options that leave a command's jobs in the queue, half of the time."""
        return self.chance.choice([[], ["--no-wait"]])

    def describe(self, uri):
        name = self.chance.choice(NAMES)
        triples = {(uri, LABEL, f'"{name}"@en'), (uri, COMMENT, f'"{name} dates from {self.chance.randrange(2000)}."')}
        return triples | {self.new_fact(uri) for _ in range(self.chance.randint(1, 3))}

    def new_fact(self, uri):
        return self.chance.choice(
            [
                (uri, self.chance.choice(RELATIONS), f"<{self.pick(set(ENTITIES) - {uri})}>"),
                (uri, self.chance.choice(RELATIONS), f"<{self.pick(set(ENTITIES) - {uri})}>"),
                (uri, TYPE, self.chance.choice(CLASSES)),
                (uri, f"<{EX}code>", f'"K{self.chance.randrange(100)}"'),
            ]
        )

    def edited(self, triples, members):
        """`triples` after one edit to one or two of `members`."""
        uri, other = self.chance.sample(members, 2)
        own = {triple for triple in triples if triple[0] == uri}
        if not own:
            return triples | self.describe(uri)
        match self.chance.choice(["remove", "rewrite", "rename", "translate", "swap", "add", "retract"]):
            case "remove":
                return triples - own
            case "rewrite":
                return triples - own | self.describe(uri)
            case "rename":
                unnamed = triples - {triple for triple in own if triple[1] == LABEL}
                return unnamed | {(uri, LABEL, f'"{self.chance.choice(NAMES)}"@en')}
            case "translate":
                return triples | {(uri, LABEL, f'"{self.chance.choice(NAMES)}"@de')}
            case "swap":
                swapped = {uri: other, other: uri}
                return {(swapped.get(s, s) if p == LABEL else s, p, o) for s, p, o in triples}
            case "add":
                return triples | {self.new_fact(uri)}
            case _:
                return triples - {self.pick(own)}

    def forget(self):
        uri = self.chance.choice(ENTITIES)
        self.tell("forget", uri, *self.maybe_later())
        self.forgotten.add(uri)
        self.named.discard(uri)

    def submit(self):
        uri = self.pick(self.forgotten or ENTITIES)
        self.tell(self.chance.choice(["run", "submit"]), uri)
        self.forgotten.discard(uri)
        self.named.add(uri)

    def link(self):
        name = f"d{self.chance.randrange(3)}"
        if name not in self.corrections:
            first, second, third = self.chance.sample(NAMES, 3)
            self.documents[name] = f"We met {first} near {second}. It rained on {third} all day."
        self.write_documents([name])
        self.tell("link", "-i", "documents.jsonl", *self.maybe_later())

    def write_documents(self, names):
        lines = [json.dumps({"id": name, "text": self.documents[name]}) for name in names]
        Path("documents.jsonl").write_text("\n".join(lines))
        self.log += [f"# documents.jsonl: {line}" for line in lines]

    def correct(self):
        if self.documents:
            name = self.pick(self.documents)
            span = len("We met "), self.documents[name].index(" near")
            self.corrections[name] = (*span, self.chance.choice([ANCHOR, "NIL"]))
            self.tell("correct", name, *self.corrections[name], *self.maybe_later())

    def digest(self):
        uri = self.chance.choice([ANCHOR, *ENTITIES])
        if self.kgbrief("digest", "--entity", uri, *self.maybe_later(), allowed=(0, 1)):  # 1 for an unknown entity
            self.digested.add(uri)

    def group(self):
        self.tell("communities", *self.maybe_later())
        self.has_communities = True

    def match(self):
        if self.has_matches:
            self.tell("load", "--drop", "ours.nt", repeated=(0, 1))
        else:
            for file, prefix in (("ours.nt", EX), ("theirs.nt", "http://other.example/")):
                names = enumerate(NAMES[:6])
                Path(file).write_text(ntriples((f"{prefix}e{n}", LABEL, f'"{name} Inn"') for n, name in names))
            self.tell("match", "ours.nt", "theirs.nt", *self.maybe_later())
        self.has_matches = not self.has_matches

    def change_language(self):
        self.language = "de" if self.language == "en" else "en"
        self.tell("recompute", "--language", self.language, *self.maybe_later())

    def prefer(self):
        predicate = self.chance.choice(RELATIONS)[1:-1]
        self.tell("prefer", "--reset" if predicate in self.excluded else "--exclude", predicate, *self.maybe_later())
        self.excluded ^= {predicate}

    def steps(self):
        """Each step with its weight."""
        usual = {self.forget: 3, self.submit: 3, self.link: 2, self.correct: 1, self.digest: 2}
        return usual | dict.fromkeys([self.group, self.match, self.change_language, self.prefer], 0.7)

    def play(self):
        self.begin()
        self.link()
        self.digest()
        steps = self.steps()
        for step in self.chance.choices(list(steps), list(steps.values()), k=STEPS):
            step()

        self.kgbrief("run", ANCHOR)
        assert job_states(self.db).keys() <= {"done", "not_found"}, job_states(self.db)
        drained = snapshot(self.db)
        self.log.append("# compared here, and again after the next commands")
        self.kgbrief("run")
        self.kgbrief("recompute", "--refit")
        refitted = snapshot(self.db) | snapshot(self.db, FROM_THE_MODEL)

        self.log.append("# the fresh run")
        self.run_afresh("fresh.db")
        fresh = snapshot("fresh.db")
        assert {row[0] for row in fresh["entities"]} == self.expected_entities(), "the fresh run has other entities"
        # `load` submits no new entity, so those are left out until `run` has.
        unsubmitted = self.unsubmitted() - {row[0] for row in drained["entities"]}
        by_entity = ("entities", "summaries", "asserted types")
        submitted = {view: [row for row in fresh[view] if row[0] not in unsubmitted] for view in by_entity}
        compare("once the queue was empty", drained, fresh | submitted)
        compare("after a refit", refitted, fresh | snapshot("fresh.db", FROM_THE_MODEL))

    def run_afresh(self, db):
        self.kgbrief("load", *self.sources(), "-k", ALL_FACTS, "--language", self.language, db=db)
        for predicate in sorted(self.excluded):
            self.kgbrief("prefer", "--exclude", predicate, "--no-wait", db=db)
        if self.forgotten:
            self.kgbrief("forget", *sorted(self.forgotten), db=db)
        self.enrich_afresh(db)
        self.write_documents(self.documents)
        self.kgbrief("link", "-i", "documents.jsonl", db=db)
        for name, correction in self.corrections.items():
            self.kgbrief("correct", name, *correction, db=db)
        for uri in sorted(self.digested):
            self.kgbrief("digest", "--entity", uri, db=db, allowed=(0, 1))
        if self.has_communities:
            self.kgbrief("communities", db=db)
        if self.has_matches:
            self.kgbrief("match", "ours.nt", "theirs.nt", db=db)


class FromFiles(Scenario):
    """A file, a folder of dumps and a followed folder, and sometimes a reference graph."""

    HOMES = (("main.nt", ENTITIES[:5]), ("dumps", ENTITIES[3:8]), ("in", ENTITIES[8:]), ("reference.nt", ENTITIES[::2]))

    def begin(self):
        self.members = dict(self.HOMES)
        self.triples = {
            source: set().union(*map(self.describe, members[1:])) for source, members in self.members.items()
        }
        self.loaded = {"main.nt", "dumps"} | ({"reference.nt"} if self.chance.random() < 0.25 else set())
        self.dump, self.changesets = Path("dumps/1.nt"), {}
        for folder in ("dumps", "in"):
            Path(folder).mkdir()
        for source in self.members:
            self.write(source)
        self.kgbrief("run", *self.sources(), "-k", ALL_FACTS)
        self.kgbrief("follow", "in", "--once")
        self.submitted = subjects_of(self.graph())

    def write(self, source):
        path = {"dumps": self.dump, "in": Path("in/base.nt")}.get(source, Path(source))
        # The anchor, so that no file is ever empty.
        path.write_text(ntriples(self.triples[source] | ANCHOR_TRIPLES))

    def option_for(self, source):
        return "--reference" if source == "reference.nt" else "--source", source

    def sources(self):
        return [word for source in sorted(self.loaded) for word in self.option_for(source)]

    def followed(self):
        triples = self.triples["in"]
        for _, (removed, added) in sorted(self.changesets.items()):
            triples = triples - removed | added
        return triples

    def graph(self):
        loaded = (self.triples[source] for source in self.loaded - {"reference.nt"})
        return ANCHOR_TRIPLES.union(self.followed(), *loaded)

    def edit(self, source):
        before = self.triples[source]
        self.triples[source] = after = self.edited(before, self.members[source])
        self.log += describe_edit(source, before - after, after - before)
        self.write(source)

    def load(self, source):
        command = self.chance.choice(["load", "run"])
        self.tell(command, *self.option_for(source), "--allow-shrink")
        self.loaded.add(source)
        self.submitted = subjects_of(self.graph()) & (set(ENTITIES) if command == "run" else self.submitted)

    def edit_a_file(self):
        source = self.pick(self.loaded | {"main.nt", "dumps"})
        self.edit(source)
        self.load(source)

    def rename_the_dump(self):
        self.dump = self.dump.rename(f"dumps/{int(self.dump.stem) + 1}.nt")
        self.log.append(f"# the dump is now {self.dump}")
        self.load("dumps")

    def drop(self):
        if droppable := self.loaded - {"main.nt"}:
            source = self.pick(droppable)
            self.tell("load", "--drop", source, repeated=(0, 1))
            self.loaded.remove(source)
            self.submitted &= subjects_of(self.graph())

    def follow(self):
        self.tell("follow", "in", "--once", "--allow-shrink")
        self.submitted = self.submitted & subjects_of(self.graph()) | subjects_of(self.followed())

    def edit_the_base_file(self):
        self.edit("in")
        self.follow()

    def publish_a_changeset(self):
        """Its number is random, so it may belong before those that were applied."""
        before = self.followed()
        after = self.edited(before, self.members["in"])
        number = self.pick(set(range(1, 30)) - self.changesets.keys())
        self.changesets[number] = before - after, after - before
        self.log += describe_edit(f"changeset {number}", *self.changesets[number])
        files = self.write_changeset(number)
        self.follow()
        if self.chance.random() < 0.5:
            self.log.append("# its files are deleted")
            for path in files:
                path.unlink()

    def write_changeset(self, number):
        halves = zip(("removed", "added"), self.changesets[number], strict=True)
        files = {Path(f"in/{number}.{half}.nt"): triples for half, triples in halves if triples}
        for path, triples in files.items():
            path.write_text(ntriples(triples))
        return list(files)

    def steps(self):
        changes = {self.edit_a_file: 7, self.publish_a_changeset: 4, self.edit_the_base_file: 2}
        return super().steps() | changes | {self.rename_the_dump: 1, self.drop: 1}

    def enrich_afresh(self, db):
        for number in self.changesets:
            self.write_changeset(number)
        self.kgbrief("submit", *sorted(self.named), db=db)
        self.kgbrief("follow", "in", "--once", db=db)
        self.kgbrief("run", db=db)

    def expected_entities(self):
        graph = self.graph()
        return (subjects_of(graph) | (objects_of(graph) & self.named)) - self.forgotten

    def unsubmitted(self):
        return subjects_of(self.graph()) - self.submitted - self.named


class FromAnEndpoint(Scenario):
    """After an edit, the entities whose descriptions changed are submitted, as by a feed."""

    def __init__(self, chance, db, server):
        super().__init__(chance, db)
        self.server = server

    def begin(self):
        self.triples = ANCHOR_TRIPLES.union(*map(self.describe, ENTITIES[2:]))
        self.server.answer = Sparql(ntriples(self.triples))
        self.named.update(self.chance.sample(ENTITIES, 8))
        self.kgbrief("run", *sorted(self.named), *self.sources(), "-k", ALL_FACTS)

    def sources(self):
        return ["--source", self.server.url]

    def edit(self):
        before = self.triples
        self.triples = after = self.edited(before, ENTITIES)
        self.log += describe_edit("the endpoint", before - after, after - before)
        self.server.answer = Sparql(ntriples(after))
        if changed := (subjects_of(before ^ after) | objects_of(before ^ after)) - self.forgotten:
            self.tell(self.chance.choice(["run", "submit"]), *sorted(changed))
            self.named |= changed

    def steps(self):
        return super().steps() | {self.edit: 12}

    def enrich_afresh(self, db):
        self.kgbrief("run", *sorted(self.named), db=db)

    def expected_entities(self):
        return (subjects_of(self.triples) | objects_of(self.triples)) & self.named

    def unsubmitted(self):
        return set()


def describe_edit(place, removed, added):
    signed = (("-", removed), ("+", added))
    return [f"# {place}: {sign} {line}" for sign, triples in signed for line in ntriples(triples).splitlines()]


def compare(moment, found, fresh):
    differences = []
    for view, rows in found.items():
        if rows != fresh[view]:
            differences.append(f"{view} differ {moment}")
            differences += [f"  stale: {row}" for row in rows if row not in fresh[view]]
            differences += [f"  missing: {row}" for row in fresh[view] if row not in rows]
    assert not differences, "\n".join(differences)


def play(seed, db, folder):
    """Play one sequence on an empty database, in an empty folder. Return how many commands were interrupted."""
    chance = random.Random(seed)
    with chdir(folder), MockServer(Sparql()) as server:
        scenario = FromAnEndpoint(chance, db, server) if seed % 3 == 0 else FromFiles(chance, db)
        try:
            scenario.play()
        except Exception as error:
            raise Mismatch(
                "\n".join([f"sequence {seed}:", *scenario.log, f"{type(error).__name__}: {error}"])
            ) from error
    return scenario.interrupted
