import itertools
import json
import subprocess
import time
from pathlib import Path

import pytest

from api_client.feeds.wikimedia import recent_changes
from tests.support.faults import QUIET
from tests.support.graphs import EX, PREFIXES, write
from tests.support.product import job_states, kill_group, labels, sql, started, summary
from tests.support.servers import wait_until
from tests.support.web import RESET, Reply, Sparql, turtle

WD = "http://www.wikidata.org/entity/"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
CANARY = {"meta": {"domain": "canary"}}


class Publisher:
    """A graph behind SPARQL, and a log of what happened to it that each kind of feed can be served from."""

    def __init__(self):
        self.graph, self.log, self.expected = Sparql(cap=7), [], {}
        self.requests = itertools.count()

    def edit(self, number, label, at=None):
        """With no label, delete."""
        iri, at = f"{WD}Q{number}", at or 1_700_000_000 + len(self.log)
        stamp = time.strftime('"%Y-%m-%dT%H:%M:%SZ"^^<http://www.w3.org/2001/XMLSchema#dateTime>', time.gmtime(at))
        facts = f'<{iri}> {LABEL} "{label}" ; <http://purl.org/dc/terms/modified> {stamp}' if label else ""
        self.graph.store.update(f"DELETE WHERE {{ <{iri}> ?p ?o }} ; INSERT DATA {{ {facts} }}")
        self.expected = {key: value for key, value in (self.expected | {iri: label}).items() if value}
        self.log.append((number, at, stamp, label is None))

    def __call__(self, request):
        if request.query:
            return RESET if "modified" in request.query and next(self.requests) % 9 == 8 else self.graph(request)
        if next(self.requests) % 4 == 3:
            return RESET
        return self.page(request.path) if request.path.startswith("/ldes") else self.events(request)

    def events(self, request):
        """Resumes two events early, and breaks off in the middle of the sixth."""
        first = max(json.loads(request.headers.get("Last-Event-ID", '[{"offset": 0}]'))[0]["offset"] - 2, 0)
        texts = [":ok\n\n", f"data: {json.dumps(CANARY)}\n\n"]
        for offset, (number, at, _, deleted) in list(enumerate(self.log))[first : first + 6]:
            change = {"type": "log", "log_type": "delete", "log_action": "delete"} if deleted else {"type": "edit"}
            event = {"wiki": "wikidatawiki", "namespace": 0, "title": f"Q{number}", "timestamp": at, **change}
            event |= {"thing": {"id": f"{WD}Q{number}"}, "deleted": deleted}
            texts.append(f'event: message\nid: [{{"offset": {offset + 1}}}]\ndata: {json.dumps(event)}\n\n')
        if len(texts) == 8:
            texts[-1] = texts[-1][:-20]
        return Reply(texts, headers={"Content-Type": "text/event-stream"})

    def page(self, path):
        text = "@prefix tree: <https://w3id.org/tree#> . @prefix ldes: <https://w3id.org/ldes#> . " + PREFIXES
        if path == "/ldes":
            return turtle(text + "<> tree:view </ldes/0> ; ldes:timestampPath :at ; ldes:versionOfPath :of .")
        first = int(path.rpartition("/")[2])
        for offset, (number, _, stamp, deleted) in list(enumerate(self.log))[first : first + 4]:
            text += f"</ldes> tree:member :v{offset} . :v{offset} :of <{WD}Q{number}> ; :at {stamp} ."
            text += f":v{offset} a <https://www.w3.org/ns/activitystreams#Delete> ." * deleted
        if len(self.log) > first + 4:
            text += f"<> ldes:immutable true ; tree:relation [ tree:node </ldes/{first + 4}> ] ."
        return turtle(text)


@pytest.mark.parametrize("kind", ["wikimedia", "sse", "ldes", "sparql"])
def test_every_entity_ends_with_its_latest_description(any_db, serve, kind):
    server = serve(publisher := Publisher())
    command = "follow", f"{server.url}/{kind}", "--kind", kind, "--source", server.url + "/sparql"
    command += "--uri-field", "thing.id", "--poll", 0.1, "--concurrency", 1
    for number in range(12):
        publisher.edit(number, "first")
    with started(*command, **QUIET) as follower:
        wait_until(lambda: labels(any_db) == publisher.expected)
        for number in range(6, 18):
            publisher.edit(number, "second")
        time.sleep(0.3)
        kill_group(follower)
    publisher.edit(20, "late", at=1_700_000_005)
    if kind != "sparql":  # which cannot tell of deletions
        publisher.edit(3, None)
        publisher.log += [publisher.log[3], (7, *publisher.log[0][1:3], True)]  # an old edit, and an old deletion
    publisher.edit(21, "last")
    with started(*command, **QUIET):
        wait_until(lambda: labels(any_db) == publisher.expected)
    if kind in ("wikimedia", "sse"):
        resumed = [request.headers.get("Last-Event-ID") for request in server.requests if request.path == f"/{kind}"]
        assert all(resumed[3:])


def test_a_watched_folder(any_db):
    Path("in").mkdir()
    write("in/base.ttl", ":a rdfs:label 'A' ; :knows :b, :c . :b rdfs:label 'B' . :c rdfs:label 'C' .")
    with started("follow", "in", "--concurrency", 1, **QUIET) as follower:
        wait_until(lambda: len(labels(any_db)) == 3)
        write("in/9.removed.ttl", ":b rdfs:label 'B' . :c rdfs:label 'C' .")
        write("in/9.added.ttl", ":b rdfs:label 'B9' .")
        kill_group(follower)
    write("in/10.removed.ttl", ":b rdfs:label 'B9' .")
    write("in/10.added.ttl", ":b rdfs:label 'B10' .")
    write("in/broken.ttl", ":d .")
    with started("follow", "in", "--concurrency", 1, **QUIET):
        wait_until(lambda: labels(any_db) == {EX + "a": "A", EX + "b": "B10"})
        wait_until(lambda: [value for name, value in summary(any_db, EX + "a") if name == "knows"] == ["B10"])
        write("in/more.ttl", ":e :p 1 .")
        wait_until(lambda: EX + "e" in labels(any_db))
        Path("in/more.ttl").unlink()
        wait_until(lambda: EX + "e" not in labels(any_db))


def test_standard_input_is_worked_on_while_it_is_open(db):
    source = write("g.ttl", ":a :p 1 . :b :p 2 .")
    with started(
        "follow", "-", "--source", source, "--concurrency", 1, stdin=subprocess.PIPE, bufsize=0, **QUIET
    ) as follower:
        follower.stdin.write(f"{EX}a\n".encode())
        wait_until(lambda: labels(db))
        follower.stdin.write(f'{{"uri": "{EX}b"}}\n'.encode())
        follower.stdin.close()
        assert follower.wait(60) == 0
    assert job_states(db) == {"done": 2}


def feed_of(serve, *events):
    body = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return serve(lambda _: Reply(body, headers={"Content-Type": "text/event-stream"})).url


def test_a_burst_is_one_fetch_and_filters_apply(kgbrief, db, serve):
    source = serve(Sparql(PREFIXES + ":a :p 1 . :b :p 2 . :c :p 3 ."))
    kgbrief(
        "follow",
        feed_of(serve, *[{"uri": EX + "a"}] * 50, {"uri": "urn:other"}),
        "--once",
        "--prefix",
        EX,
        "--source",
        source.url,
    )
    assert sql(db, "SELECT uri FROM report_attempts") == [(EX + "a",)]
    both = feed_of(serve, {"uri": EX + "a"}, {"uri": EX + "b"})
    kgbrief("follow", both, "--once", "--known-only")
    assert sql(db, "SELECT uri FROM report_attempts") == [(EX + "a",), (EX + "a",)]
    news = feed_of(serve, {"uri": EX + "b", "type": "create"}, {"uri": EX + "c", "type": "update"})
    kgbrief("follow", news, "--once", "--new-only")
    assert set(labels(db)) == {EX + "a", EX + "b"}
    kgbrief("forget", EX + "b")
    kgbrief("follow", both, "--once")
    assert set(labels(db)) == {EX + "a"}


def test_a_source_that_lags_is_asked_again(kgbrief, db, serve, monkeypatch):
    monkeypatch.setenv("KGBRIEF_LAG_SECONDS", "6")
    stages = [Sparql(), *(Sparql(f"<{WD}Q1> <http://schema.org/version> {n} ; {LABEL} 'r{n}' .") for n in (4, 5))]
    source = serve(lambda request: stages[min(len(source.requests) // 8, 2)](request))
    edits = [{"wiki": "wikidatawiki", "type": "edit", "title": title, "revision": {"new": 5}} for title in ("Q1", "Q2")]
    kgbrief("follow", feed_of(serve, *edits), "--kind", "wikimedia", "--once", "--source", source.url)
    assert labels(db) == {WD + "Q1": "r5"}
    assert job_states(db) == {"done": 1, "not_found": 1}
    assert sql(db, "SELECT count(DISTINCT error) FROM report_attempts WHERE cause = 'source_lags'") == [(2,)]


def test_an_edit_during_a_fetch_is_not_lost(kgbrief, db, serve):
    def answer(request):
        if len(server.requests) == 1:
            with started("submit", server.url + "/a", **QUIET) as producer:
                producer.wait()
        return turtle(f"</a> {LABEL} 'fetch {len(server.requests)}' .")

    server = serve(answer)
    kgbrief("run", server.url + "/a", "--allow-host", server.host)
    assert labels(db) == {server.url + "/a": "fetch 2"}


def test_news_overtakes_a_backlog_and_old_jobs_are_pruned(kgbrief, db, serve, monkeypatch):
    kgbrief("submit", EX + "a", EX + "b", "--source", write("g.ttl", ":a :p 1 . :b :p 2 . :c :p 3 ."))
    assert kgbrief("status", "--format", "json").json["lag_seconds"] > 0
    monkeypatch.setenv("KGBRIEF_BATCH_SIZE", "1")
    kgbrief("follow", feed_of(serve, {"uri": EX + "c"}), "--once")
    assert sql(db, "SELECT uri FROM report_attempts ORDER BY ended_at")[0] == (EX + "c",)
    monkeypatch.setenv("KGBRIEF_KEEP_SECONDS", "0.001")
    kgbrief("run", EX + "a")
    assert (job_states(db), len(labels(db))) == ({"done": 1}, 3)
    assert sql(db, "SELECT count(*) FROM attempts") == [(1,)]


def test_links_in_a_feed_are_guarded(kgbrief, db, serve):
    inner = serve(lambda _: turtle(""))
    feed = serve(lambda _: turtle(f"<> <https://w3id.org/tree#view> <{inner.url}/page> ."))
    assert "private" in kgbrief("follow", feed.url, "--kind", "ldes", "--once", status=1).err
    assert not inner.requests


@pytest.mark.parametrize(
    ("event", "changes"),
    [
        ({"type": "new", "title": 'AC/DC "Live" 100%?'}, [("AC/DC_%22Live%22_100%25%3F", "created")]),
        (
            {"type": "log", "log_type": "move", "title": "A", "log_params": {"target": "B"}},
            [("A", "edited"), ("B", "created")],
        ),
        ({"type": "log", "log_type": "delete", "log_action": "revision", "title": "A", "log_params": []}, []),
        ({"type": "categorize", "title": "A"}, []),
        ({"type": "edit", "title": "Talk:A", "namespace": 1}, []),
        ({"type": "edit", "title": "A", "wiki": "dewiki"}, []),
    ],
)
def test_wikipedia_events(event, changes):
    found = recent_changes(["enwiki"])("message", {"wiki": "enwiki", "namespace": 0} | event)
    assert [(each.iri.removeprefix("http://dbpedia.org/resource/"), each.kind) for each in found] == changes
