"""The README's Wikidata command, against a stand-in on loopback that has the real services' documented habits."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import arguments, print_table, require
from tests.support import servers
from tests.support.product import job_states, labels, sql, started
from tests.support.web import MockServer
from tests.support.wikidata import WD, Wikidata

OFFLINE = Path(__file__).parents[1] / "tests/support/offline"
CLASSES = {"Q5": "human", "Q13442814": "scholarly article"}
COUNTRIES = {"Q30": "United States", "Q183": "Germany", "Q142": "France"}
FIRST_ITEM = 130_000_000


def publish(wikidata: Wikidata, scholarly: Wikidata, items: int, seconds: float) -> None:
    """Create items as people do: empty at first, with a label and statements in later edits, among other news."""
    classes, countries = list(CLASSES), list(COUNTRIES)
    begins = time.monotonic()
    for number in range(items + 100):
        time.sleep(max(begins + seconds * number / items - time.monotonic(), 0))
        if number < items:
            wikidata.edit(f"Q{FIRST_ITEM + number}", is_new=True)
        if 0 <= (named := number - 1) < items:
            wikidata.edit(f"Q{FIRST_ITEM + named}", f'rdfs:label "item {named}"@en')
        if (described := number - 100) >= 0:
            statements = f"wdt:P31 wd:{classes[described % 2]} ; wdt:P17 wd:{countries[described % 3]}"
            wikidata.edit(f"Q{FIRST_ITEM + described}", statements, moves_to=scholarly if described % 2 else None)
        wikidata.edit(f"Q{1000 + number}", 'rdfs:label "an old item"@en')
        wikidata.announce({"type": "edit", "wiki": "enwiki", "namespace": 0, "title": f"Page {number}"})
        if number % 1000 == 500:
            wikidata.announce({"meta": {"domain": "canary"}})
            wikidata.time_budget.overdraw(wikidata.minute)  # as another program at the same address would
        if number == items // 3:
            for hub in COUNTRIES:  # restoring a page is announced as a creation
                wikidata.announce(
                    {"type": "log", "log_type": "delete", "log_action": "restore", "wiki": "wikidatawiki", "title": hub}
                )


def complete_items(db: str, items: int) -> int:
    """How many new items have their label, and their country under its English name."""
    names = labels(db)
    countries = dict(sql(db, "SELECT uri, value_label FROM report_summaries WHERE predicate_label = 'country'"))
    expected = list(COUNTRIES.values())
    return sum(
        (names.get(uri), countries.get(uri)) == (f"item {number}", expected[number % 3])
        for number, uri in enumerate(f"{WD}Q{FIRST_ITEM + number}" for number in range(items))
    )


def main() -> None:
    options = arguments(__doc__, items=5000, minute=2.0, hub_links=110_000, database="postgresql")
    wikidata = Wikidata(options.minute, lag_minutes=10, cache_minutes=5, cut_share=0.02)
    scholarly = Wikidata(options.minute, cache_minutes=5, cut_share=0.02)
    wikidata.add('wd:P17 rdfs:label "country"@en . wd:P31 rdfs:label "instance of"@en .')
    for item, name in CLASSES.items():
        wikidata.add_hub(item, name, "P31", links=0)
    for item, name in COUNTRIES.items():
        wikidata.add_hub(item, name, "P17", options.hub_links)
    with ExitStack() as stack:
        server, second = stack.enter_context(MockServer(wikidata)), stack.enter_context(MockServer(scholarly))
        env = {"KGBRIEF_CONTACT": "you@example.org", "PYTHONPATH": str(OFFLINE)}
        env["KGBRIEF_WIKIDATA_SERVICE"] = f"{server.url}/sparql,{second.url}/sparql"
        if options.database == "sqlite":
            db = env["KGBRIEF_DB"] = stack.enter_context(tempfile.TemporaryDirectory()) + "/kg.db"
        else:
            db = env["KGBRIEF_DB"] = stack.enter_context(servers.postgres()).url
            env["KGBRIEF_BROKER"] = stack.enter_context(servers.redis()).url
            stack.enter_context(started("worker", env=env))
        command = "follow", f"{server.url}/recentchange", "--source", "wikidata", "--new-only"
        follower = stack.enter_context(started(*command, env=env))
        servers.wait_until(lambda: wikidata.seen["stream connections"])
        publish(wikidata, scholarly, options.items, seconds=40 * options.minute)
        deadline = time.monotonic() + 600
        while follower.poll() is None and time.monotonic() < deadline and not wikidata.seen["bans"]:
            if complete_items(db, options.items) == options.items and job_states(db).keys() == {"done"}:
                break
            time.sleep(2)
        complete, enriched = complete_items(db, options.items), labels(db)
    hubs = sum(WD + hub in enriched for hub in COUNTRIES)
    seen = wikidata.seen + scholarly.seen
    habits = ("queries", "timeouts", "cut answers", "429s", "bans", "stream connections")
    counts = {"new items complete": complete, "hubs": hubs, "other entities": len(enriched) - complete - hubs}
    print_table(["what", "count"], [*counts.items(), *((habit, seen[habit]) for habit in habits)])
    require((complete, hubs, len(enriched)) == (options.items, 3, options.items + 3), "items were lost or let in")
    require(not seen["bans"], "the client was banned")
    require(seen["timeouts"] <= hubs, "a hub cost more than one timeout")
    require(seen["429s"] and seen["stream connections"] > 1, "the run met too few of the habits")


if __name__ == "__main__":
    main()
