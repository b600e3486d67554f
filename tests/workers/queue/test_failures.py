import collections
from pathlib import Path

import pytest

from api_client.errors import TryLater
from tests.support import servers
from tests.support.graphs import EX, PREFIXES, books, library, write
from tests.support.product import job_states, labels, sql
from tests.support.web import Reply, Sparql, turtle
from workers.enrichment.inference import Enricher
from workers.queue.job import Job
from workers.queue.retries import RetryPolicy


def thing(request):
    return turtle(f"<{request.path}> <urn:p> 1 .")


def test_back_off_doubles_with_jitter_and_ends():
    def decisions(attempts):
        job = Job(1, 1, "entity", EX, EX, attempts)
        return {RetryPolicy(2, 15, 0).decide(job, TryLater("timeout", "slow"), 0) for _ in range(200)}

    for attempts, least in ((0, 2), (3, 16), (13, 512)):
        delays = {each.delay for each in decisions(attempts)}
        assert (min(delays), max(delays)) == (least, least * 1.5)
    assert {each.state for each in decisions(14)} == {"failed"}


def test_three_kinds_of_failure_stay_apart_and_can_be_retried(kgbrief, any_db, serve, monkeypatch):
    monkeypatch.setenv("KGBRIEF_MAX_ATTEMPTS", "3")
    server = serve(
        lambda request: Reply(status=int(request.path[1:])) if request.path[1:].isdigit() else thing(request)
    )
    allowed = "--allow-host", server.host
    kgbrief("run", *(f"{server.url}/{name}" for name in ("ok", 404, 400, 500)), *allowed, status=1)
    assert sql(any_db, "SELECT state, attempts, cause FROM report_jobs ORDER BY id") == [
        ("done", 1, None),
        ("not_found", 1, "not_found"),
        ("failed", 1, "rejected"),
        ("failed", 3, "server_error"),
    ]
    assert sql(any_db, "SELECT count(*) FROM report_attempts") == [(6,)]
    failures = kgbrief("status", "--format", "json").json["failures"]
    assert [(each["cause"], each["host"]) for each in failures] == [
        ("rejected", server.host),
        ("server_error", server.host),
    ]
    assert "kgbrief retry" in kgbrief("doctor", status=1).out

    server.answer = thing
    for options, count in (
        (["--host", "other.example"], 0),
        (["--cause", "rejected"], 1),
        (["--host", "127.0.0.1"], 1),
        ([f"{server.url}/404"], 1),
    ):
        assert kgbrief("retry", *options, "--format", "json").json == {"requeued": count}
    kgbrief("run", *allowed)
    assert job_states(any_db) == {"done": 4}


@pytest.mark.parametrize("how", ["refuses", "answers 503"])
def test_a_host_that_is_down_uses_no_attempts_and_starves_nobody(kgbrief, db, serve, how):
    up, down = serve(thing), serve(lambda _: Reply(status=503))
    dead = f"http://127.0.0.1:{servers.free_port()}" if how == "refuses" else down.url
    uris = [f"{base}/{n}" for base in (dead, up.url) for n in range(30)]
    assert "gave up waiting" in kgbrief("run", *uris, "--allow-host", "127.0.0.1", "--max-wait", 1, status=1).err
    assert len(labels(db)) == 30
    assert sql(db, "SELECT DISTINCT attempts FROM report_jobs WHERE state <> 'done'") == [(0,)]
    assert len(down.requests) < 100


def test_private_addresses_need_naming(kgbrief, db, serve):
    server = serve(thing)
    assert "--allow-host" in kgbrief("run", server.url + "/a", status=1).err
    assert not server.requests


def test_credentials_are_sent_and_never_kept_or_shown(kgbrief, db, serve):
    engine = Sparql(PREFIXES + library(1))
    server = serve(
        lambda r: engine(r) if r.headers.get("Authorization") == "Basic YW5uOmh1bnRlcjI=" else Reply(status=401)
    )
    outcomes = [kgbrief("run", *books(1), "--source", f"http://ann:hunter2@{server.host}/"), kgbrief("status")]
    outcomes.append(kgbrief("run", *books(1), status=1))
    outcomes.append(kgbrief("status", "--db", f"postgresql://ann:hunter2@127.0.0.1:{servers.free_port()}/x", status=1))
    assert "credentials" in outcomes[2].err
    assert labels(db)
    assert "hunter2" not in repr(outcomes) + repr([path.read_bytes() for path in Path().iterdir()])


def test_an_entity_that_raises_fails_alone(kgbrief, db, monkeypatch, caplog):
    enrich = Enricher.enrich

    def trip(self, entities, *others):
        if any(each.description.iri == EX + "book3" for each in entities):
            raise ZeroDivisionError
        return enrich(self, entities, *others)

    monkeypatch.setattr(Enricher, "enrich", trip)
    monkeypatch.setattr("workers.queue.runner.log.disabled", True)
    kgbrief("run", *books(8), "--source", write("g.ttl", library(8)), status=1)
    assert job_states(db) == {"done": 7, "failed": 1}


def test_an_unchanged_description_costs_no_inference(kgbrief, db, serve, monkeypatch):
    engine = Sparql(PREFIXES + library(40))
    kgbrief("run", *books(40), "--source", serve(engine).url)
    inferred = collections.Counter()
    evidence = Enricher.evidence
    monkeypatch.setattr(
        Enricher,
        "evidence",
        lambda self, facts: inferred.update(d.iri for d in facts.descriptions) or evidence(self, facts),
    )
    engine.add(PREFIXES + ":book1 :prize :gold .")
    kgbrief("run", "--refresh-after", 0.001)
    assert inferred == {EX + "book1": 1}


def test_doctor_names_what_is_down(kgbrief, db):
    nowhere = f"127.0.0.1:{servers.free_port()}"
    kgbrief("load", "--source", f"http://{nowhere}/sparql")
    findings = kgbrief("doctor", "--broker", f"redis://:hunter2@{nowhere}", "--format", "json", status=1).json
    assert {each["check"]: each["ok"] for each in findings} == {
        "database": True,
        "workers": False,
        "broker": False,
        "source": False,
    }
    assert all(each["fix"] for each in findings if not each["ok"])
    assert "hunter2" not in repr(findings)
