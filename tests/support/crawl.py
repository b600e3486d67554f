"""Following the links of the web page."""

import random
import time
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import parse_qs, urldefrag, urlsplit

import httpx
from selectolax.lexbor import LexborHTMLParser


class Visit(NamedTuple):
    address: str
    found_on: str
    status: int
    seconds: float
    cpu_seconds: float


def kind_of(address):
    """The path, and for a list of cards what it is a list of."""
    parts = urlsplit(address)
    chosen_by = [name for name in parse_qs(parts.query) if name in ("q", "type", "topic", "showing")]
    return "?".join([parts.path, *chosen_by])


def crawl(url, most_of_a_kind=None, starts=("/",), cpu_clock=time.process_time):
    """Yield a visit to each page that links lead to: to all, or to that many of each kind, drawn at random."""
    waiting, found_on, visited = defaultdict(list), dict.fromkeys(starts, ""), defaultdict(int)
    for address in starts:
        waiting[kind_of(address)].append(address)
    chance = random.Random(0)
    with httpx.Client(base_url=url, timeout=600, headers={"Accept": "text/html"}) as client:
        while kinds := [kind for kind, left in waiting.items() if left and visited[kind] != most_of_a_kind]:
            kind = min(kinds, key=visited.__getitem__)
            address = waiting[kind].pop(chance.randrange(len(waiting[kind])))
            visited[kind] += 1
            began, cpu_began = time.perf_counter(), cpu_clock()
            answer = client.get(address)
            yield Visit(
                address, found_on[address], answer.status_code, time.perf_counter() - began, cpu_clock() - cpu_began
            )
            # The spans that a correction may be changed to are without number.
            for link in LexborHTMLParser(answer.text).css("a[href^='/']:not([rel=nofollow])"):
                if (target := urldefrag(link.attributes["href"]).url) not in found_on:
                    found_on[target] = address
                    waiting[kind_of(target)].append(target)
