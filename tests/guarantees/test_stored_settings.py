"""Once there are results, only a command that covers them all may change the settings that shaped them."""

import signal
from pathlib import Path

import pytest

from tests.support.faults import QUIET
from tests.support.graphs import EX, library, write
from tests.support.interruptions import forked
from tests.support.product import all_summaries, job_states, labels, sql, started, summary
from tests.support.servers import wait_until


@pytest.fixture
def stored(kgbrief, db):
    """Returns what a command must not change, after a run with the default settings."""
    kgbrief("run", "--source", write("g.ttl", library(5)))
    return lambda: (kgbrief("status", "--format", "json").json["settings"], all_summaries(db), job_states(db))


@pytest.mark.parametrize(
    "command", [["run", EX + "book0"], ["submit", EX + "book0"], ["load", "--source", "g.ttl"], ["link", "Book 1"]]
)
def test_a_command_for_some_results_stops_and_names_recompute(kgbrief, stored, command):
    before = stored()
    assert "recompute" in kgbrief(*command, "-k", 1, status=2).err
    assert stored() == before
    kgbrief(*command, "-k", 5)


@pytest.mark.parametrize("command", [["link", "Wir lasen Book 1."], ["digest", "text.txt"]])
def test_the_language_of_a_text_is_not_stored(kgbrief, stored, command):
    Path("text.txt").write_text("Wir lasen ein Buch. Es war kurz.")
    before = stored()[:2]
    kgbrief(*command, "--language", "de")
    assert stored()[:2] == before


@pytest.mark.parametrize("command", [["run", "--source", "broken.ttl"], ["recompute", EX + "unknown"]])
def test_a_refused_command_changes_no_setting(kgbrief, stored, command):
    write("broken.ttl", ":a :b")
    before = stored()
    with forked(*command, "-k", 1) as refused:
        assert refused.wait() in (1, 2)
    assert stored() == before


@pytest.mark.parametrize("command", [["recompute"], ["run"], ["run", "--source", "g.ttl"]])
def test_a_command_for_all_results_changes_the_setting(kgbrief, stored, db, command):
    kgbrief(*command, "-k", 1)
    assert stored()[0]["k"] == 1
    assert sql(db, "SELECT max(rank) FROM report_summaries") == [(1,)]


def test_a_worker_with_an_old_file_warns_and_uses_the_stored_settings(kgbrief, db):
    kgbrief("run", EX + "book0", "--source", write("g.ttl", library(5)), "-k", 3)
    kgbrief("submit", EX + "book1")
    Path("kgbrief.toml").write_text("k = 1")
    with Path("log").open("w") as log, started("worker", "--concurrency", 1, **QUIET | {"stderr": log}):
        wait_until(lambda: job_states(db) == {"done": 2})
    assert [len(summary(db, EX + name)) for name in ("book0", "book1")] == [3, 3]
    assert "recompute" in Path("log").read_text()


def test_a_changed_setting_requeues_in_steps_and_survives_a_kill(kgbrief, db):
    count = 12_000
    graph = "".join(f':e{number} rdfs:label "thing"@en, "Ding"@de .\n' for number in range(count))
    kgbrief("run", "--source", write("g.ttl", graph), "--summarizer", "none", "--typer", "none", "--concurrency", 1)
    change = "recompute", "--language", "de", "--concurrency", 1
    with forked(*change, how=signal.SIGKILL, at=lambda: "queued" in job_states(db)) as killed:
        assert killed.wait() == -signal.SIGKILL
    assert job_states(db)["queued"] < count
    kgbrief("run", EX + "e0", "--concurrency", 1)
    assert list(labels(db).values()) == ["Ding"] * count
