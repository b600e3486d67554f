from api_client.addresses import AddressGuard
from api_client.feeds.ldes import LinkedDataEventStream
from api_client.web import Web
from tests.support.web import Reply

PREFIXES = "@prefix tree: <https://w3id.org/tree#> . "


class Follower:
    """Polls a stream whose root links to `/page`, which `self.page` answers."""

    def __init__(self, serve):
        self.server, self.marks = serve(self.answer), {}
        self.restart()

    def answer(self, request):
        return self.page(request) if request.path == "/page" else Reply(PREFIXES + "<> tree:view </page> .")

    def restart(self):
        self.feed = LinkedDataEventStream(Web(AddressGuard([self.server.host])), self.server.url + "/")

    def poll(self):
        """The new members, and the problems."""
        updates = list(self.feed.read(self.marks))
        for update in updates:
            self.marks |= update.marks
        members = [change.iri for update in updates for change in update.changes]
        return members, [problem for update in updates for problem in update.problems]

    def page_requests(self):
        return [request for request in self.server.requests if request.path == "/page"]


def page_of(*members):
    etag = f'W/"{len(members)} members"'
    text = PREFIXES + "".join(f"</> tree:member <{member}> ." for member in members)
    return lambda request: (
        Reply(status=304) if request.headers.get("If-None-Match") == etag else Reply(text, headers={"ETag": etag})
    )


def test_a_missing_page_is_reported_once_and_read_when_it_comes(serve):
    follower = Follower(serve)
    follower.page = lambda _: Reply(status=404)
    (problem,) = follower.poll()[1]
    assert "/page" in problem and "404" in problem
    assert follower.poll() == ([], [])
    follower.page = page_of("urn:a")
    assert follower.poll() == (["urn:a"], [])


def test_a_page_that_is_gone_is_not_asked_for_again(serve):
    follower = Follower(serve)
    follower.page = lambda _: Reply(status=410)
    assert follower.poll() == ([], [])
    follower.restart()
    assert follower.poll() == ([], [])
    assert len(follower.page_requests()) == 1


def test_etags_are_kept_with_the_position(serve):
    follower = Follower(serve)
    follower.page = page_of("urn:a")
    assert follower.poll() == (["urn:a"], [])
    follower.restart()
    assert follower.poll() == ([], [])
    follower.page = page_of("urn:a", "urn:b")
    assert follower.poll() == (["urn:b"], [])
    sent = [request.headers.get("If-None-Match") for request in follower.page_requests()]
    assert sent == [None, 'W/"1 members"', 'W/"1 members"']
