"""A stand-in for Wikidata's query service and Wikimedia's event stream, with the habits that they document.

Oxigraph gives the answers. How long Blazegraph would take is judged from the text of the query.
"""

import json
import math
import random
import re
import threading
import time
from collections import Counter, deque
from datetime import UTC, datetime

import pyoxigraph

from tests.support.web import Reply, Sparql

WD = "http://www.wikidata.org/entity/"
WDT = "http://www.wikidata.org/prop/direct/"
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
LANGUAGES = ["en", "de", "fr", *(f"q{first}{second}" for first in "abcdef" for second in "abcdefghijklmnopqrstuvwxy")]
PREFIXES = f"""@prefix wd: <{WD}> . @prefix wdt: <{WDT}> . @prefix schema: <http://schema.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."""
_TRACE = "\nSPARQL-QUERY: queryStr={}\njava.util.concurrent.TimeoutException\n\tat java.util.concurrent.FutureTask.get"


def selects(query):
    """The text of each SELECT in `query`, with SUBQUERY in the place of those inside it."""
    groups, found = [""], []
    for token in re.split(r"([{}])", query):
        if token == "{":
            groups.append("")
        elif token != "}":
            groups[-1] += token
        elif (group := groups.pop()).lstrip().startswith("SELECT"):
            found.append(group)
            groups[-1] += " SUBQUERY "
        else:
            groups[-1] += f"{{{group}}}"
    return [*found, groups[0]]


def scans_the_graph(query):
    """Blazegraph runs a triple pattern before the subquery beside it, and so with nothing bound."""
    return any(re.search(r"SUBQUERY\s*\?\w+ \?\w+ \?\w+", select) for select in selects(query))


def reads_all_links_to(hub, query):
    """Whether some SELECT asks what points at `hub`, and has no LIMIT that lets the engine stop early."""
    as_object = re.compile(rf"VALUES \?o \{{[^}}]*<{hub}>|\?s (\?p|<\S+>) <{hub}>")
    needs_every_row = re.compile(r"GROUP BY|ORDER BY|COUNT|DISTINCT \?p|FILTER")
    return any(
        as_object.search(select) and ("LIMIT" not in select or needs_every_row.search(select))
        for select in selects(query)
    )


class Budget:
    """A token bucket that holds twice a minute's allowance."""

    def __init__(self, per_minute, minute):
        self._per_second, self._capacity = per_minute / minute, 2 * per_minute
        self._tokens, self._as_of = self._capacity, time.time()

    def spend(self, tokens):
        now = time.time()
        self._tokens = min(self._tokens + (now - self._as_of) * self._per_second, self._capacity) - tokens
        self._as_of = now

    def overdraw(self, seconds):
        self._tokens, self._as_of = -seconds * self._per_second, time.time()

    def seconds_to_wait(self):
        self.spend(0)
        return max(-self._tokens / self._per_second, 0)


class Wikidata:
    """Answers `/sparql` and `/recentchange`. One of its minutes lasts `minute` real seconds.

    `seen` counts queries, timeouts, cut answers, 429s, bans and connections to the stream.
    """

    def __init__(self, minute, lag_minutes=0, cache_minutes=0, cut_share=0.0):
        self.minute, self.cut_share = minute, cut_share
        self.seen, self.hubs = Counter(), []
        self.time_budget, self.error_budget = Budget(minute, minute), Budget(30, minute)
        self._lag, self._cache_seconds = lag_minutes * minute, cache_minutes * minute
        self._engine, self._cache = Sparql(), {}
        self._events, self._unapplied = [], deque()
        self._throttled_until = self._banned_until = 0.0
        self._seats, self._lock, self._chance = threading.Semaphore(5), threading.Lock(), random.Random(0)

    def __call__(self, request):
        if not re.search(r"\(.*(@|https?://).*\)", request.headers.get("User-Agent", "")):
            return Reply("Please set a user-agent and respect our robot policy.", 403)
        if request.path.startswith("/recentchange"):
            return Reply(self._stream(request), headers={"Content-Type": "text/event-stream"})
        if refusal := self._refusal():
            return refusal
        if not self._seats.acquire(blocking=False):
            return self._throttle(self.minute)
        try:
            return self._answer(request)
        finally:
            self._seats.release()

    def add(self, turtle):
        """Add triples that were there before the stream began."""
        self._engine.add(PREFIXES + turtle)

    def add_hub(self, item, name, predicate, links):
        """Add an item with labels in 153 languages, to which millions link. Only `links` of those are stored."""
        self.hubs.append(WD + item)
        labels = ", ".join(f'"{name} ({tag})"@{tag}' for tag in LANGUAGES[1:])
        self.add(f'wd:{item} rdfs:label "{name}"@en, {labels} ; schema:version 1 .')
        self.add("".join(f"wd:Q{800_000_000 + number} wdt:{predicate} wd:{item} ." for number in range(links)))

    def edit(self, item, statements="", is_new=False, moves_to=None):
        """Announce a revision that adds these predicates and objects, which queries see only after the lag.

        With `moves_to`, the item then leaves for that stand-in, as one does that becomes a scholarly article.
        """
        with self._lock:
            revision = len(self._events) + 2
            event = {"type": "new" if is_new else "edit", "wiki": "wikidatawiki", "namespace": 0, "title": item}
            self._events.append(event | {"timestamp": int(time.time()), "revision": {"new": revision}})
            self._unapplied.append((time.time() + self._lag, item, revision, statements, moves_to))

    def announce(self, event):
        with self._lock:
            self._events.append(event)

    def ban(self, seconds):
        self.seen["bans"] += 1
        self._banned_until = time.time() + seconds

    def _refusal(self):
        if self._banned_until < time.time() < self._throttled_until:  # Retry-After was ignored
            self.ban(24 * 60 * self.minute)
        if time.time() < self._banned_until:
            self.seen["refused while banned"] += 1
            until = datetime.fromtimestamp(self._banned_until, UTC).isoformat().replace("+00:00", "Z")
            return Reply(f"You have been banned until {until}, please respect throttling.", 403)
        if wait := max(self.time_budget.seconds_to_wait(), self.error_budget.seconds_to_wait()):
            return self._throttle(wait)
        return None

    def _throttle(self, seconds):
        self.seen["429s"] += 1
        self._throttled_until = time.time() + seconds
        return Reply("Too Many Requests", 429, {"Retry-After": str(math.ceil(seconds))})

    def _answer(self, request):
        self.seen["queries"] += 1
        query, started = request.query, time.time()
        if scans_the_graph(query) or any(reads_all_links_to(hub, query) for hub in self.hubs):
            return self._time_out(query)
        expires, reply = self._cache.get(query, (0, None))
        if started >= expires:
            self._catch_up()
            reply = self._engine(request)
            self._cache[query] = started + self._cache_seconds, reply
        self.time_budget.spend(time.time() - started)
        if self._chance.random() < self.cut_share:
            self.seen["cut answers"] += 1
            self.error_budget.spend(1)
            return Reply(reply.body[: len(reply.body) // 2] + _TRACE.format(query).encode())
        return reply

    def _time_out(self, query):
        """By turns before any output, with 500, and after some, when the status is already 200."""
        self.seen["timeouts"] += 1
        time.sleep(self.minute)
        self.time_budget.spend(self.minute)
        self.error_budget.spend(1)
        if self.seen["timeouts"] % 2:
            return Reply('{"head": {"vars": ["p"]}, "results": {"bindings": [{"p": {"ty' + _TRACE.format(query))
        return Reply(_TRACE.format(query), 500)

    def _catch_up(self):
        version = pyoxigraph.NamedNode("http://schema.org/version")
        with self._lock:
            while self._unapplied and self._unapplied[0][0] <= time.time():
                _, item, revision, statements, moves_to = self._unapplied.popleft()
                for quad in list(self._engine.store.quads_for_pattern(pyoxigraph.NamedNode(WD + item), version, None)):
                    self._engine.store.remove(quad)
                self.add(f"wd:{item} schema:version {revision} ; {statements} .")
                if moves_to:
                    for quad in list(self._engine.store.quads_for_pattern(pyoxigraph.NamedNode(WD + item), None, None)):
                        moves_to._engine.store.add(quad)
                        self._engine.store.remove(quad)

    def _stream(self, request):
        """Start at the present, or a little before the last event seen, and break off after 15 minutes."""
        last_id = request.headers.get("Last-Event-ID")
        offset = max(json.loads(last_id)[0]["offset"] - 3, 0) if last_id else len(self._events)
        ends = time.time() + 15 * self.minute
        self.seen["stream connections"] += 1
        yield ":ok\n\n"
        while time.time() < ends:
            if offset == len(self._events):
                time.sleep(0.02)
                continue
            position = json.dumps([{"topic": "eqiad.mediawiki.recentchange", "partition": 0, "offset": offset}])
            yield f"event: message\nid: {position}\ndata: {json.dumps(self._events[offset])}\n\n"
            offset += 1
        yield 'event: message\ndata: {"type": "ne'
