import gzip
import itertools
import time
from email.utils import formatdate
from urllib.parse import parse_qs

import httpcore
import pytest
from hypothesis import given
from hypothesis import strategies as st

from api_client.addresses import AddressGuard
from api_client.errors import HostUnavailable, NeverWorks, NotFound, TryLater
from api_client.feeds.sse import EventStream, by_field
from api_client.statuses import retry_after
from api_client.web import Web, _form_encoded
from tests.support.web import RESET, Reply


def fetch(server, path="/", allowed=(), **options):
    return Web(AddressGuard([server.host, *allowed]), **options).fetch(server.url + path, "*/*")


@pytest.mark.parametrize(
    ("reply", "kind", "cause"),
    [
        (Reply(status=404), NotFound, "not_found"),
        (Reply(status=410), NotFound, "not_found"),
        (Reply(status=400), NeverWorks, "rejected"),
        (Reply(status=401), NeverWorks, "unauthorized"),
        (Reply(status=408), TryLater, "timeout"),
        (Reply(status=429), HostUnavailable, "throttled"),
        (Reply(status=503), TryLater, "server_error"),
        (Reply("Virtuoso S1T00 Error SR171", 500), TryLater, "timeout"),
        (Reply("some", 206), TryLater, "partial"),
        (RESET, TryLater, "reset"),
        (Reply([b"short"], headers={"Content-Length": "50"}), TryLater, "reset"),
        (Reply(gzip.compress(b"x" * 999)[:-9], headers={"Content-Encoding": "gzip"}), TryLater, "partial"),
        (Reply(status=302, headers={"Location": "/"}), NeverWorks, "redirect_loop"),
        (Reply(status=302, headers={"Location": "file:///etc/hostname"}), NeverWorks, "bad_url"),
        (Reply(status=302, headers={"Location": "http://[bad"}), NeverWorks, "bad_url"),
        (Reply(itertools.repeat(b"x" * 9999)), NeverWorks, "too_large"),
        (Reply(gzip.compress(bytes(10**7)), headers={"Content-Encoding": "gzip"}), NeverWorks, "too_large"),
    ],
)
def test_failures_are_sorted(serve, reply, kind, cause):
    with pytest.raises(kind) as failure:
        fetch(serve(lambda _: reply), max_bytes=100_000)
    assert (type(failure.value), failure.value.cause) == (kind, cause)


def test_a_dripping_answer_runs_out_of_time(serve):
    drips = (time.sleep(0.05) or b"x" for _ in range(2000))
    with pytest.raises(TryLater, match="in time"):
        fetch(serve(lambda _: Reply(drips)), timeout=0.3)


def test_retry_after_in_both_forms():
    assert retry_after("120", 0) == 120
    assert retry_after(formatdate(1_000_030, usegmt=True), 1_000_000) == 30
    assert retry_after("soon", 0) is None


def test_a_redirect_cannot_reach_a_port_that_was_not_named(serve):
    inner = serve(lambda _: Reply("secret"))
    with pytest.raises(NeverWorks, match="private"):
        fetch(serve(lambda _: Reply(status=302, headers={"Location": inner.url})))
    assert not inner.requests


@pytest.mark.parametrize(("secret", "header"), [("ann:pw", "Basic YW5uOnB3"), ("Bearer abc", "Bearer abc")])
def test_credentials_stay_with_their_host(serve, secret, header):
    other = serve(lambda _: Reply("ok"))
    own = serve(lambda _: Reply(status=302, headers={"Location": other.url}))
    assert fetch(own, allowed=[other.host], credentials={own.host: secret}, contact="ops@kb.example").body == b"ok"
    assert own.requests[0].headers["Authorization"] == header
    assert "Authorization" not in other.requests[0].headers
    assert "(ops@kb.example)" in own.requests[0].headers["User-Agent"]


def test_a_proxy_is_a_route_and_the_target_is_still_checked(serve, monkeypatch):
    proxy = serve(lambda request: Reply(request.path))
    monkeypatch.setenv("http_proxy", proxy.url)
    web = Web(AddressGuard())
    assert web.fetch("http://kb.example/id", "*/*").body == b"http://kb.example/id"
    with pytest.raises(NeverWorks, match="private"):
        web.fetch(proxy.url, "*/*")
    assert len(proxy.requests) == 1


def test_nothing_is_sent_if_the_guard_cannot_be_installed(serve, monkeypatch):
    original = httpcore.ConnectionPool.__init__

    def with_renamed_attribute(pool, *arguments, **options):
        original(pool, *arguments, **options)
        pool._backend = vars(pool).pop("_network_backend")

    monkeypatch.setattr(httpcore.ConnectionPool, "__init__", with_renamed_attribute)
    server = serve(lambda _: Reply("ok"))
    with pytest.raises(NeverWorks, match="cannot be checked"):
        fetch(server)
    assert not server.requests


def test_an_event_may_hold_a_unicode_line_separator(serve):
    event = 'data: {"comment": "a\u2028b", "uri": "urn:a"}\n\n'
    server = serve(lambda _: Reply([event], headers={"Content-Type": "text/event-stream"}))
    (update,) = EventStream(Web(AddressGuard([server.host])), server.url, by_field("uri")).read({})
    assert [change.iri for change in update.changes] == ["urn:a"]


@given(st.text(min_size=1))
def test_any_query_survives_the_form(query):
    assert parse_qs("query=" + _form_encoded(query).decode("ascii")) == {"query": [query]}
