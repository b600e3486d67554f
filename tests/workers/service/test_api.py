import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from rdflib import RDF, Literal, URIRef

from api_client import Client, NotStored, Refused, Unavailable
from api_client.records import MAX_BATCH, Receipt
from tests.support import graphs, servers
from tests.support.graphs import EX
from tests.support.product import service, started
from tests.support.servers import free_port, program, wait_until
from tests.support.web import RESET, Reply
from workers.db.database import Database
from workers.queue.store import submissions

DBR = "http://dbpedia.org/resource/"


def metrics(url):
    families = text_string_to_metric_families(httpx.get(f"{url}/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_from_a_uri_to_its_results(any_db, start):
    graph = graphs.write("g.ttl", graphs.library(30) + '\n:odd rdfs:label "Odd" ; :size "007"^^xsd:integer .')
    url = start(service, "--source", graph)
    with Client(url) as client:
        receipt = client.submit([*graphs.books(30), "no uri", f"{EX}missing", f"{EX}odd", f"{EX}book0"])
        assert [each.index for each in receipt.refused] == [30]
        assert receipt.jobs[30] is None and receipt.jobs[33] == receipt.jobs[0]
        assert [job.state for job in client.wait(receipt)] == ["done"] * 30 + ["not_found", "done"]

        book = client.entity(f"{EX}book3")
        assert (book.label, book.types[0].type, len(book.summary)) == ("Book 3", f"{EX}Book", 4)
        assert abs(book.fetched_at - datetime.now(UTC)) < timedelta(minutes=5)
        with pytest.raises(NotStored, match="its job is not_found"):
            client.entity(f"{EX}missing")
        odd = Literal("007", datatype="http://www.w3.org/2001/XMLSchema#integer", normalize=False)
        assert (URIRef(f"{EX}odd"), URIRef(f"{EX}size"), odd) in client.graph(f"{EX}odd")
        assert len(list(client.graph().subjects(RDF.type, URIRef(f"{EX}Book")))) == 30

        client.wait(client.submit_documents({"a": "They met in Town 3.", "b": "Nothing here."}))
        assert [each.uri for each in client.links("a")] == [each.uri for each in client.link("They met in Town 3.")]
        assert client.link("😀 Town 3", [(2, 8)])[0].uri == f"{EX}town3"
        assert client.status().jobs["not_found"] == client.retry(not_found=True) == 1

    for path, name, count in (("entities", "uri", 31), ("jobs", "id", 34), ("documents", "id", 2)):
        seen, page = [], {"next": True}
        while page["next"]:
            after = {"after": page["next"]} if seen else {}
            page = httpx.get(f"{url}/api/{path}", params={"limit": 2} | after).json()
            seen += [each[name] for each in page["items"]]
        assert len(seen) == len(set(seen)) == count
    assert len(httpx.get(f"{url}/api/search?q=2+BOO").json()) == 11
    assert httpx.get(f"{url}/api/search?q=book+2").json()[0]["label"] == "Book 2"
    assert httpx.get(f"{url}/api/search?q=%25").json() == []
    assert httpx.get(f"{url}/reconcile/suggest/entity?prefix=tow").json()["result"][0]["name"].startswith("Town")
    found = metrics(url)
    assert (found["kgbrief_entities",], found["kgbrief_model_version",]) == (31, 1)
    assert found["kgbrief_jobs_per_second", "done"] > 0


def test_failures_are_counted_and_retried(db, start):
    url = start(service)
    with Client(url) as client:
        private = f"http://127.0.0.1:{free_port()}/thing"
        (job,) = client.wait(client.submit(private))
        assert (job.state, job.cause) == ("failed", "forbidden_address")
        assert metrics(url)["kgbrief_failures", "forbidden_address", "failed"] == 1
        assert httpx.post(f"{url}/api/retry", json={"couse": "timeout"}).status_code == 422
        assert (client.retry(cause="timeout"), client.retry(private)) == (0, 1)
        with pytest.raises(Refused, match="no entities to link to"):
            client.link("Paris")


def test_with_a_broker_workers_do_the_work_and_health_follows_the_database(start, redis_url):
    postgres = start(servers.postgres)
    shared = "--db", postgres.url, "--broker", redis_url
    url = start(service, "--source", graphs.write("g.ttl", graphs.library(10)), *shared)
    with Client(url) as client:
        receipt = client.submit(graphs.books(10))
        with pytest.raises(TimeoutError):
            client.wait(receipt, timeout=0.5)
        with started("worker", "--concurrency", 1, *shared):
            assert {job.state for job in client.wait(receipt)} == {"done"}
        postgres.stop()
        assert httpx.get(f"{url}/health", timeout=30).status_code == 503
        assert httpx.get(f"{url}/health/live").status_code == 200
        postgres.start()
        wait_until(lambda: httpx.get(f"{url}/health", timeout=30).is_success)
        assert client.status().entities == 10


def test_digests(client):
    texts = ["Cats purr when they are happy. Dogs bark at the postman every single day.", "Happy cats purr at home."]
    assert 0 < sum(len(each.sentence.split()) for each in client.digest(texts, words=8)) <= 8
    assert client.digest(entity="dbr:Paris")[0].sentence.startswith("Paris is the capital")
    with pytest.raises(Refused, match="either documents or an entity"):
        client.digest()


def test_a_correction(http, client):
    client.wait(client.submit_documents({"sisters": "Curie left Warsaw."}))
    asked = {"document": "sisters", "start": 0, "end": 5, "uri": "dbr:Pierre_Curie"}
    client.wait(Receipt(**http.post("/api/corrections", json=asked).json()))
    assert client.links("sisters")[0].uri == f"{DBR}Pierre_Curie"


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (b'{"uris": "x"}', 422, "body.uris"),
        (b'{"uris": [', 422, "JSON"),
        (b"[" * 100_000, 400, "pars"),
        (b'{"uris": [' + b'"a",' * MAX_BATCH + b'"a"]}', 422, "at most 10000"),
        (b'{"uris": ["http://a.example/\\ud800"]}', 202, "UTF-8"),
    ],
    ids=["type", "cut", "nested", "many", "surrogate"],
)
def test_bad_bodies_get_their_place(http, body, status, says):
    answer = http.post("/api/entities", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == status and says in answer.text and len(answer.text) < 300


def test_the_client_repeats_what_found_the_service_unavailable(serve):
    answers = iter([Reply(status=503), RESET, Reply("<html>", 502), Reply('{"requeued": 3}')])
    with Client(serve(lambda _: next(answers)).url) as client:
        assert client.retry() == 3
    with Client(f"http://127.0.0.1:{free_port()}", retries=1) as client, pytest.raises(Unavailable):
        client.status()


def test_the_client_is_light():
    heavy = "{'celery', 'numpy', 'rdflib', 'sqlalchemy', 'models', 'workers'}"
    code = f"import sys; from api_client import Client; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_schemathesis_finds_no_server_error(any_db, kgbrief, start):
    kgbrief("demo", "--db", any_db)
    options = "--checks", "not_a_server_error", "--max-examples", "12", "--seed", "1", "--phases", "examples,fuzzing"
    run = [program("schemathesis"), "run", f"{start(service)}/openapi.json", *options]
    outcome = subprocess.run(run, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout


def test_an_iri_that_looks_like_a_page_is_read_linked_and_forgotten(db, kgbrief, start):
    ulm, old = "https://de.wikipedia.org/wiki/Ulm", f"{EX}M%C3%BCnchen"
    kgbrief("load", "--source", graphs.write("g.ttl", f'<{ulm}> rdfs:label "Ulm" . <{old}> rdfs:label "München" .'))
    url = start(service)
    with Client(url) as client:
        receipt = client.submit([ulm, None])
        assert client.wait(receipt)[0].uri == ulm
        client.wait(client.submit_documents({" trip ": "We drove to Ulm and München."}))
        asked = {"document": "trip", "start": 20, "end": 27, "uri": f"{EX}München"}
        client.wait(Receipt(**httpx.post(f"{url}/api/corrections", json=asked).json()))
        with closing(Database(db)) as database:
            database.write(submissions.prune, -1, 0, 100)
        with pytest.raises(NotStored, match="pruned"):
            client.wait(receipt)
        assert client.entity(ulm).label == "Ulm"
        assert [each.uri for each in client.links(" trip ")] == [ulm, old]
        kgbrief("forget", ulm)
        with pytest.raises(NotStored, match="forgotten"):
            client.entity(ulm)
        assert [each.uri for each in client.links("trip")] == [None, old]


@pytest.mark.parametrize(
    ("path", "body", "says"),
    [
        ("link", {"text": "a" * 99, "mentions": [{"start": 0, "end": n} for n in range(1, 99)]}, "cover the text"),
        ("link", {"text": "a", "mention": []}, "body.mention"),
        ("digests", {"id": f"{DBR}Paris", "documents": [{"text": "Not so."}]}, "may not be a URI"),
        ("digests", {"entity": "dbr:Paris", "method": "pca"}, "WordNet"),
    ],
)
def test_what_cannot_work_is_refused_at_once(http, path, body, says):
    answer = http.post(f"/api/{path}", json=body)
    assert answer.is_client_error and says in answer.json()["detail"]


def test_the_client_does_not_show_its_token(demo_url):
    with Client(demo_url, "se\ncret") as client, pytest.raises(Refused) as raised:
        client.status()
    assert "cret" not in str(raised.value)


def test_a_match_is_read_and_rejected(kgbrief, db, start):
    other = "http://other.example/"
    ours = graphs.write("a.ttl", ':a rdfs:label "Brenmoor" .')
    kgbrief("match", ours, graphs.write("b.ttl", f'<{other}b> rdfs:label "Brenmoor" .'))
    with Client(start(service)) as client:
        (pair,) = client.matches(other + "b")
        assert (pair.uri, pair.match_label, pair.accepted) == (f"{EX}a", "Brenmoor", True)
        assert [job.kind for job in client.wait(client.decide("reject", pair.uri, match=pair.match))] == ["match"]
        assert client.matches(other + "b") == []
        with pytest.raises(Refused, match="either a match or a type"):
            client.decide("accept", pair.uri)
