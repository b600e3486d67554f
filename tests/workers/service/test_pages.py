"""The web page in headless Chromium, and the JSON API beside it. The tests share a service on each database."""

import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from urllib.parse import quote

import httpx
import pytest
from playwright.sync_api import expect

from tests.conftest import OFFLINE
from tests.support import graphs, servers
from tests.support.crawl import crawl
from tests.support.databases import connected
from tests.support.graphs import EX
from tests.support.matching import made_up
from tests.support.product import job_states, service, sql
from tests.support.servers import wait_until
from tests.support.web import MockServer, Reply
from workers.cli import app

MARKUP = "<img src=x onerror=alert(1)>\"'><script>alert(1)</script>"
ODDITIES = f"""
:einstein a :Scientist ; rdfs:label "Albert Einstein", "爱因斯坦"@zh ; :knownFor :relativity ; :born :town1 .
:marie a :Scientist ; rdfs:label "Marie Curie" ; :born :town2 ; :field :chemistry .
:pierre a :Scientist ; rdfs:label "Pierre Curie" ; :born :town3 .
:relativity a :Theory ; rdfs:label "General relativity" .
:Q30 a :Country ; rdfs:label "United States" ; <http://www.w3.org/2004/02/skos/core#altLabel> "USA" .
:springfield1 a :Town ; rdfs:label "Springfield" ; :state "Illinois" .
:springfield2 a :Town ; rdfs:label "Springfield" ; :state "Oregon" .
:misfiled a :Writer ; rdfs:label "Book 999" ; :author :writer1 ; :printedIn :town1 ; :setIn :town2 ; :pages 120 .
<javascript:alert(1)> a :Trap ; rdfs:label '''Trap {MARKUP}''' ; :says '''{MARKUP}''' ; :to <data:text/html,x> .
:says rdfs:label '''{MARKUP}''' . :Trap rdfs:label '''{MARKUP}''' .
"""
BOOKS, UNTYPED = 110, 6
expect.set_options(timeout=30_000)


def source_graph():
    facts = ":printedIn :town1 ; :setIn :town2 ; :soldIn :Q30"
    untyped = (
        f':draft{n} rdfs:label "Book 2{n}0" ; :author :writer{n} ; {facts} ; :pages 12{n} .' for n in range(UNTYPED)
    )
    sold = (f":book{n} :soldIn :Q30 ." for n in range(BOOKS))
    return "\n".join([graphs.library(BOOKS), ODDITIES, *untyped, *sold])


def people(prefix, numbers):
    names = made_up(80)
    return "".join(
        f':{prefix}{place} a :Person ; rdfs:label "{names[n]} {names[n + 40]}" ; :phone "555-01{n:02}" .\n'
        for place, n in enumerate(numbers)
    )


@dataclass
class Site:
    url: str
    db: str
    http: httpx.Client

    def get(self, path, **query):
        return self.http.get(f"/api/{path}", params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(f"/api/{path}", json=body).raise_for_status().json()

    def settle(self):
        wait_until(lambda: not job_states(self.db).keys() & {"queued", "running"})

    def add_document(self, name, text):
        self.post("documents", documents=[{"id": name, "text": text}])
        self.settle()

    def links(self, name):
        """What the stored links say, once corrections have been applied."""
        self.settle()
        return [(link["mention"], link["label"]) for link in self.get("document", id=name)["links"]]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def site(request, tmp_path_factory):
    def kgbrief(*arguments):
        with pytest.raises(SystemExit) as ending:
            app([*map(str, arguments), "--db", db])
        return ending.value.code

    folder = tmp_path_factory.mktemp("site")
    with ExitStack() as stack:
        db = str(folder / "site.db")
        if request.param == "postgresql":
            db = stack.enter_context(servers.scratch_database(request.getfixturevalue("postgres_url")))
        with MockServer(lambda _: Reply("")) as private:
            assert kgbrief("run", f"{private.url}/one", f"{private.url}/two") == 1
        kgbrief("run", "--source", graphs.write(folder / "library.ttl", source_graph()))
        kgbrief("run", f"{EX}missing")
        staff = graphs.write(folder / "staff.ttl", people("staff", range(8)))
        kgbrief("match", staff, graphs.write(folder / "members.ttl", people("member", range(8))))
        kgbrief("match", graphs.write(folder / "guests.ttl", people("guest", [*range(40), 3, 4])))
        url = stack.enter_context(service("--db", db, env={"PYTHONPATH": str(OFFLINE)}))
        yield Site(url, db, stack.enter_context(httpx.Client(base_url=url, timeout=60)))


@pytest.fixture(scope="module")
def tab(browser):
    """One tab serves all tests, since each new one is a process. No page may ask another site, or break its policy."""
    with closing(browser.new_page()) as opened:
        faults = []
        opened.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
        opened.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        opened.on("pageerror", faults.append)
        yield opened
        assert faults == []


def heading(tab):
    return tab.get_by_role("heading", level=1)


def follow(tab, name, within="main"):
    tab.locator(within).get_by_role("link", name=name, exact=isinstance(name, str)).first.press("Enter")


def push(tab, name, within="main"):
    with tab.expect_navigation():
        tab.locator(within).get_by_role("button", name=name).first.press("Enter")


def press(tab, key):
    with tab.expect_navigation():
        tab.keyboard.press(key)


def tab_to(tab, target):
    for _ in range(40):
        tab.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"the keyboard does not reach {target}")


def test_the_home_page_says_what_is_there_and_leads_to_classes_and_topics(tab, site):
    tab.goto(site.url)
    overview = site.get("overview")
    assert overview["entities"] == sql(site.db, "SELECT count(*) FROM report_entities")[0][0]
    expect(tab.locator("main")).to_contain_text([re.compile(rf"{overview['entities']} entities.*library.ttl", re.S)])
    expect(tab.locator("article h3")).to_have_text([card["label"] for card in overview["well_known"]])
    follow(tab, f"Book {BOOKS + UNTYPED}")
    expect(tab.get_by_label("Pages")).to_contain_text(f"1 to 12 of {BOOKS + UNTYPED}")
    assert (
        site.get("browse", type=f"{EX}Book")["total"] == site.get("classes")["items"][0]["entities"] == BOOKS + UNTYPED
    )

    tab.goto(f"{site.url}/entity?uri={EX}book1")
    push(tab, "Learn topics")
    similar = [entity["label"] for entity in site.get("node", uri=f"{EX}book1")["similar"]]
    expect(tab.locator("#similar a")).to_have_text(similar)
    assert similar
    largest = site.get("topics")["items"][0]
    tab.goto(site.url)
    follow(tab, largest["words"])
    members = site.get("browse", topic=largest["topic"], limit=12)["items"]
    expect(tab.locator("article h3")).to_have_text([card["label"] for card in members])
    assert members


def test_search_by_keyboard_counts_pages_and_tells_namesakes_apart(tab, site):
    tab.goto(f"{site.url}/queue")
    tab_to(tab, tab.get_by_label("Find an entity"))
    tab.keyboard.type("Einstien\n")
    expect(tab.locator("article h3")).to_have_text(["Albert Einstein"])
    assert site.get("browse", q="Einstien")["items"] == [site.get("entity", uri=f"{EX}einstein")]
    for query, label in (("USA", "United States"), ("Q30", "United States"), ("爱因斯坦", "Albert Einstein")):
        assert site.get("browse", q=query)["items"][0]["label"] == label
    tab.goto(f"{site.url}/?q=springfield")
    expect(heading(tab)).to_contain_text("2 results")
    expect(tab.locator("article").filter(has_text="Oregon")).to_contain_text(f"{EX}springfield2")
    tab.goto(f"{site.url}/?q=book&skip=12")
    follow(tab, "Next")
    expect(tab.get_by_label("Pages")).to_contain_text(f"25 to 36 of {BOOKS + UNTYPED + 1}")
    follow(tab, "Previous")
    expect(tab.get_by_label("Pages")).to_contain_text("13 to 24")


def test_a_card_shows_its_facts_reasons_and_neighbours(tab, site):
    tab.goto(f"{site.url}/entity?uri={EX}draft0")
    card = site.get("node", uri=f"{EX}draft0")["card"]
    tab.get_by_text("Why these facts?").press("Enter")
    expect(tab.locator("#card li").first).to_contain_text(card["summary"][0]["why"], ignore_case=True)
    expect(tab.locator("#card")).to_contain_text("Chosen from 6 facts")
    expect(tab.locator("#all-facts dd")).to_have_count(6)
    expect(tab.locator("#predicted-type dt").first).to_have_text(card["types"][0]["evidence"][0]["predicate_label"])
    expect(tab.locator("#eslda b").first).to_have_text(card["predicates"][0]["label"])
    expect(tab.locator("#neighbourhood a bdi")).to_have_text(["Writer 0", "Town 1", "Town 2", "United States"])
    expect(tab.locator("#neighbourhood path")).to_have_count(4)

    tab.goto(f"{site.url}/entity?uri={EX}relativity")
    value, predicate = (tab.locator(f"#card {part}").bounding_box() for part in ("dd", "dt"))
    expect(tab.locator("#card dl")).to_have_text("known for General relativityAlbert Einstein")
    assert value["x"] < predicate["x"]
    expect(tab.locator("main")).not_to_contain_text("←")


def test_no_list_is_cut_in_silence(tab, site):
    site.post("documents", documents=[{"id": f"letter {n}", "text": "To Albert Einstein."} for n in range(55)])
    site.settle()
    tab.goto(f"{site.url}/entity?uri={EX}einstein")
    push(tab, "Write a digest")
    expect(tab.locator("#digest")).to_contain_text("To Albert Einstein.")
    follow(tab, "All 55 documents")
    follow(tab, "Next")
    expect(tab.locator("main li")).to_have_count(5)
    assert site.get("mentions", uri=f"{EX}einstein", skip=50)["total"] == 55

    tab.goto(f"{site.url}/entity?uri={EX}Q30")
    follow(tab, f"and {BOOKS + UNTYPED - 6} more", "#all-facts")
    expect(tab.locator("main")).to_contain_text(f"has {BOOKS + UNTYPED - 100} more than these 100")
    follow(tab, "See every card that shows it")
    expect(tab.get_by_label("Pages")).to_contain_text(f"of {site.get('browse', showing=f'{EX}Q30')['total']}")


def test_every_link_leads_somewhere(site):
    visits = list(crawl(site.url, 12, starts=["/", f"/entity?uri={EX}marie", f"/entity?uri={EX}staff1"]))
    assert [visit for visit in visits if visit.status != 200] == []
    assert {"/review/matches", "/jobs?state=failed", "/classes"} < {visit.address for visit in visits}
    for node, words in (("chemistry", "Marie Curie"), ("staff1", f"{EX}member1"), ("Book", "entities of this class")):
        assert words in site.http.get("/entity", params={"uri": EX + node}).raise_for_status().text


def test_facts_are_pinned_and_excluded(tab, site):
    def labels(book):
        return [fact["predicate_label"] for fact in site.get("entity", uri=EX + book)["summary"]]

    last = labels("book2")[-1]
    tab.goto(f"{site.url}/entity?uri={EX}book2")
    push(tab, f"Pin {last}")
    expect(tab.locator("#card dt").first).to_have_text(last)
    assert [(rule["action"], rule["of_class"]) for rule in site.get("preferences")] == [("pin", f"{EX}Book")]
    push(tab, f"Reset {last}")
    push(tab, "Exclude author")
    site.settle()
    assert "author" not in labels("book3")
    assert "author" in labels("misfiled")
    site.post("preferences", uri=f"{EX}book3", label="author", action="reset")
    site.settle()
    assert "author" in labels("book3")


def test_documents_are_named_found_renamed_and_deleted(tab, site):
    def paste(text, name):
        tab.get_by_label("Link a text").fill(text)
        tab.get_by_label("A name to find it by").fill(name)
        push(tab, "Link it")

    site.add_document("taken", "Pierre Curie wrote this.")
    tab.goto(f"{site.url}/link")
    paste(" \n ", "")
    expect(tab.get_by_role("alert")).to_contain_text("The text is blank")
    paste("nothing but ÉCLAIRS here", "taken")
    expect(tab.get_by_role("alert")).to_contain_text("Another document is called")
    expect(tab.get_by_label("Link a text")).to_have_value("nothing but ÉCLAIRS here")
    paste("nothing but ÉCLAIRS here", "")

    tab.goto(f"{site.url}/documents")
    tab.get_by_label("Words of a document").fill("éclairs")
    push(tab, "Find")
    expect(tab.locator("mark")).to_have_text(["ÉCLAIRS"])
    follow(tab, re.compile("^text-"))
    tab.get_by_label("Its name").fill("pastry")
    push(tab, "Rename")
    assert [found["name"] for found in site.get("documents/search", q="éclairs")["items"]] == ["pastry"]
    tab.get_by_text("Delete it").press("Enter")
    push(tab, "Delete for good")
    assert site.get("documents/search", q="éclairs")["total"] == 0

    site.post("corrections", document="taken", start=0, end=12, uri=f"{EX}marie")
    site.post("document/rename", id="taken", new_id="moved")
    assert site.links("moved") == [("Pierre Curie", "Marie Curie")]
    site.post("digests", entity=f"{EX}marie")
    site.settle()
    assert [line["document"] for line in site.get("digest", id=f"{EX}marie")] == ["moved"]
    site.post("document/delete", id="moved")
    site.settle()
    assert sql(site.db, "SELECT * FROM report_digests WHERE document IN ('moved', 'taken')") == []


def test_a_missed_name_is_selected_linked_everywhere_and_undone(tab, site):
    site.add_document("missed", "😀 Ask\r\nthe professor, and Marie Curie. No professors: just the professor.")
    tab.goto(f"{site.url}/document?name=missed")
    tab.locator(".text").evaluate("text => getSelection().setBaseAndExtent(text.firstChild, 11, text.firstChild, 21)")
    tab.get_by_role("link", name="Link “professor”").click()
    expect(tab.locator(".text")).to_contain_text("and Marie Curie")
    follow(tab, "the professor")
    tab.get_by_label("Another entity").fill("einst")
    push(tab, "Find")
    assert [choice["label"] for choice in site.get("choices", q="einst")["items"]] == ["Albert Einstein"]
    tab.get_by_label("Also correct 1 repeat").press("Space")
    push(tab, "Albert Einstein")
    expect(tab.locator(".text mark")).to_have_text(["the professor", "Marie Curie", "the professor"])
    assert site.links("missed").count(("the professor", "Albert Einstein")) == 2
    push(tab, "Undo")
    assert site.links("missed") == [("Marie Curie", "Marie Curie")]

    site.post("corrections", document="missed", start=11, end=20, uri=f"{EX}pierre", repeats=True)
    assert site.links("missed").count(("professor", "Pierre Curie")) == 2
    site.post("corrections/undo", document="missed", start=11, end=20)
    assert site.links("missed").count(("professor", "Pierre Curie")) == 1


def test_marks_stay_while_a_correction_waits_and_the_box_overrides_nothing(tab, site):
    site.add_document("pending", "Marie Curie met Pierre Curie.")
    tab.goto(f"{site.url}/document?name=pending")
    tab.get_by_label("The missed words").fill("pierre curie")
    push(tab, "Link them")
    tab.get_by_label("Another entity").fill("Albert Einstein")
    push(tab, "Not in the graph")
    assert site.links("pending") == [("Marie Curie", "Marie Curie"), ("Pierre Curie", None)]

    with connected(site.db) as connection:  # as if a second correction's job were put off
        connection.execute(
            f"UPDATE corrections SET uri = '{EX}einstein' WHERE mention = 'Pierre Curie' AND uri IS NULL"
        )
        connection.execute(
            "UPDATE jobs SET state = 'waiting', finished_at = NULL, due_at = 9e9 WHERE submitted = 'pending'"
        )
    tab.reload()
    expect(tab.locator(".text mark")).to_have_text(["Marie Curie", "Pierre Curie"])
    expect(tab.locator("#links li").last).to_contain_text("Albert Einstein corrected")
    assert [link["label"] for link in site.get("document/text", id="pending")["links"]][1] == "Albert Einstein"
    site.post("document/delete", id="pending")


@pytest.mark.parametrize(
    ("queue", "decision"),
    [("types", "accepted"), ("doubts", "rejected"), ("matches", "rejected"), ("duplicates", "accepted")],
)
def test_each_queue_is_judged_by_keyboard(tab, site, queue, decision):
    def verdicts():
        return sql(site.db, "SELECT uri, other, decision FROM report_decisions")

    waiting = site.get(f"review/{queue}")["items"]
    assert [item["confidence"] for item in waiting] == sorted(item["confidence"] for item in waiting)
    first = waiting[0]
    tab.goto(f"{site.url}/review/{queue}")
    expect(tab.get_by_label("One side")).to_contain_text(first["uri"])
    expect(tab.get_by_label("The other side")).to_contain_text(first["other"])
    press(tab, decision[0])
    assert verdicts() == [(first["uri"], first["other"], decision)]
    assert first not in site.get(f"review/{queue}")["items"]
    press(tab, "u")
    site.settle()
    assert verdicts() == []
    assert first["uri"] in [item["uri"] for item in site.get(f"review/{queue}")["items"]]


def test_a_pair_is_skipped_and_shows_what_agrees(tab, site):
    second = site.get("review/matches", skip=1)["items"][0]
    tab.goto(f"{site.url}/review/matches")
    press(tab, "s")
    expect(tab.get_by_label("The other side").locator("mark")).to_contain_text([second["label"], "555-01"])


def test_a_random_sample_gives_the_precision(tab, site):
    tab.goto(f"{site.url}/review")
    push(tab, "Draw a sample", "#types")
    drawn = site.get("review/types", sample=True)["items"]
    assert len(drawn) == UNTYPED
    site.post("decisions", decisions=[{"uri": drawn[-1]["uri"], "type": drawn[-1]["other"], "decision": "reject"}])
    for key in "aars":
        press(tab, key)
    # The verdict that was given out of turn does not count yet.
    expect(tab.locator("#precision")).to_contain_text("67% (95% interval 21% to 94%), from 2 right of 3")
    precision = site.post("review/types/leave-out", uri=drawn[4]["uri"], other=drawn[4]["other"])
    assert (precision["right"], precision["judged"], precision["left"]) == (2, 4, 0)
    assert site.post("review/types/sample", size=1)["left"] == 1

    tab.goto(f"{site.url}/entity?uri={drawn[0]['uri']}")
    expect(tab.locator("#verdicts")).to_contain_text("Accepted as its type: Book")
    push(tab, "Undo")
    expect(tab.locator("#predicted-type")).to_be_visible()
    site.post("decisions", decisions=[{"uri": one["uri"], "type": one["other"], "decision": "undo"} for one in drawn])
    site.settle()


def test_errors_speak_to_people_and_lead_onward(tab, site):
    for path, status, words in (
        ("/entity", 422, "This address is incomplete"),
        ("/nowhere", 404, "There is no page at this address."),
        ("/document?name=none", 404, "There is no document 'none'."),
        ("/digest", 405, "This address takes a form"),
    ):
        assert tab.goto(site.url + path).status == status
        expect(tab.get_by_role("alert")).to_contain_text(words)
    follow(tab, "Go to the home page")
    expect(heading(tab)).to_have_text("Your graph, in brief")


def test_what_a_graph_or_a_text_says_stays_text(tab, site):
    site.add_document(MARKUP, f"Trap {MARKUP}")
    for path in (
        "/?q=trap",
        f"/?q={quote(MARKUP)}",
        "/entity?uri=javascript:alert(1)",
        f"/entity?uri={quote(MARKUP)}",
        "/reconcile/preview?id=javascript:alert(1)",
        f"/document?name={quote(MARKUP)}",
        f"/correction?name={quote(MARKUP)}&start=0&end=4&q={quote(MARKUP)}",
    ):
        tab.goto(site.url + path)
        expect(tab.locator("body")).to_contain_text("<script>alert(1)</script")
        assert tab.locator("body script, [onerror], a[href^=javascript], a[href^=data]").count() == 0, path


SMALL_TARGETS = """() => [...document.querySelectorAll('header a, main a, button, input, select, summary')]
    .map(target => target.closest('.check') ?? target)
    .filter(target => target.checkVisibility() && target.getBoundingClientRect().height < 44)
    .map(target => target.outerHTML)"""


def test_pages_fit_a_phone_with_targets_for_fingers(tab, site):
    site.add_document("phone", "Marie Curie saw Marie Curie.")
    desktop = tab.viewport_size
    tab.set_viewport_size({"width": 320, "height": 640})
    try:
        for path in (
            *("/", "/?q=book", f"/entity?uri={EX}draft1", "/documents", "/document?name=phone"),
            *("/correction?name=phone&start=0&end=11", "/review", "/review/matches", "/queue", "/jobs?state=not_found"),
        ):
            tab.goto(site.url + path)
            expect(tab.get_by_label("Find an entity")).to_be_visible()
            assert tab.evaluate("document.documentElement.scrollWidth") == 320, path
            assert tab.evaluate(SMALL_TARGETS) == [], path
    finally:
        tab.set_viewport_size(desktop)


def test_another_site_can_neither_read_nor_retry(page, site, serve):
    before = job_states(site.db)["failed"]
    url = site.url
    form = f'<iframe src="{url}/queue"></iframe><form method="post" action="{url}/queue"><button>Win</button></form>'
    other = serve(lambda _: Reply(form, headers={"Content-Type": "text/html"}))
    page.goto(other.url.replace("127.0.0.1", "other.test"))
    assert page.evaluate("url => fetch(url).then(() => 'read', () => 'blocked')", f"{url}/api/status") == "blocked"
    assert "Failures by cause" not in page.frames[1].content()
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("may not call")
    assert page.goto(url.replace("127.0.0.1", "other.test")).status == 403
    assert job_states(site.db)["failed"] == before


def test_the_queue_lists_what_failed_with_a_retry_for_each(tab, site):
    def attempts_at(uri):
        site.settle()
        return sql(site.db, "SELECT count(*) FROM report_attempts WHERE uri = :uri", uri=uri)[0][0]

    site.settle()
    finished = sum(count for minute in site.get("throughput") for count in minute.values())
    with connected(site.db) as connection:
        connection.execute("INSERT INTO throughput SELECT max(ended_at), 'waiting', 1000 FROM throughput")
    tab.goto(f"{site.url}/queue")
    expect(tab.get_by_role("img", name=f"{finished:,} jobs finished").locator("rect.failed").first).to_be_visible()
    follow(tab, "2 failed jobs")
    newest, oldest = reversed(site.get("jobs", state="failed")["items"])
    expect(tab.locator("main li").first).to_contain_text([re.compile(rf"{newest['uri']}.*1 attempt\s", re.S)])
    expect(tab.locator("main li").first).to_contain_text(newest["error"], ignore_case=True)
    push(tab, "Retry")
    expect(tab.get_by_role("status")).to_have_text("1 job requeued.")
    assert (attempts_at(newest["uri"]), attempts_at(oldest["uri"])) == (2, 1)
    follow(tab, oldest["submitted"])
    expect(tab.get_by_role("status")).to_contain_text("Its job failed: ")

    tab.goto(f"{site.url}/queue")
    follow(tab, re.compile("not found"))
    push(tab, "Retry", f"li:has-text('{EX}missing')")
    assert attempts_at(f"{EX}missing") == 2
    assert site.post(f"jobs/{site.get('jobs', uri=f'{EX}missing')['items'][0]['id']}/retry") == {"requeued": 1}


def test_a_new_uri_is_enriched_from_the_search(tab, site):
    tab.goto(f"{site.url}/?q={EX}port")
    push(tab, "Enrich it")
    site.settle()
    tab.reload()
    expect(tab.get_by_role("button", name="Fetch it again")).to_be_visible()
