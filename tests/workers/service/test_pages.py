"""The web page in headless Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support import graphs
from tests.support.graphs import EX
from tests.support.product import job_states, service, sql
from tests.support.servers import free_port, wait_until
from tests.support.web import Reply


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"the keyboard does not reach {target}")


def test_search_link_and_correct_by_keyboard(page, demo_url):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(demo_url)
    tab_to(page, page.get_by_role("searchbox"))
    page.keyboard.type("shell\n")
    page.get_by_role("link", name="Mary Shelley").press("Enter")
    page.get_by_role("button", name="Write a digest").press("Enter")
    expect(page.locator("#digest")).to_contain_text("English novelist", timeout=20_000)

    page.get_by_role("navigation").get_by_role("link", name="Link a text").press("Enter")
    page.get_by_label("Link a text").fill("😀 A letter from Curie\nreached Warsaw.")
    page.get_by_role("button", name="Link it").press("Enter")
    expect(page.locator("mark")).to_have_text(["Curie", "Warsaw"], timeout=20_000)
    tab_to(page, page.locator("summary").first)
    page.keyboard.press("Enter")
    page.get_by_label("Pierre Curie").press("Space")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.locator(":target")).to_contain_text("Pierre Curie corrected", timeout=20_000)
    page.get_by_role("link", name="Pierre Curie", exact=True).press("Enter")
    expect(page.get_by_role("listitem").filter(has_text="A letter from Curie")).to_be_visible()
    assert all(each.startswith(demo_url) for each in asked)


def test_every_page_fits_a_phone(page, demo_url):
    page.set_viewport_size({"width": 320, "height": 640})
    for path in ("/", "/entity?uri=dbr:Marie_Curie", "/link", "/document?name=radium", "/queue", "/entity?uri=x"):
        page.goto(demo_url + path)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path


def test_what_a_graph_or_a_text_says_stays_text(page, db, kgbrief, start):
    markup = "<img src=x onerror=alert(1)>\\\"'><script>alert(1)</script>"
    turtle = f"""<javascript:alert(1)> a :Trap ; rdfs:label "Trap {markup}" ; :says "{markup}" ;
        :to <data:text/html,x> . :says rdfs:label "{markup}" . :Trap rdfs:label "{markup}" ."""
    kgbrief("run", "--source", graphs.write("g.ttl", turtle))
    kgbrief("link", f"Trap {markup}")
    url, ((name,),) = start(service), sql(db, "SELECT name FROM documents")
    for path in (
        "/?q=trap",
        f"/?q={quote(markup)}",
        "/entity?uri=javascript:alert(1)",
        f"/entity?uri={quote(markup)}",
        "/reconcile/preview?id=javascript:alert(1)",
        f"/document?name={name}",
    ):
        page.goto(url + path)
        expect(page.locator("body")).to_contain_text("<script>alert(1)</script")
        assert page.locator("script, [onerror], a[href^=javascript], a[href^=data]").count() == 0, path


def test_the_retry_button_works_here_and_not_from_another_site(page, db, kgbrief, start, serve):
    kgbrief("run", f"http://127.0.0.1:{free_port()}/private", status=1)
    url = start(service, "--broker", "memory://")  # so that no worker takes the job again
    form = f'<iframe src="{url}/queue"></iframe><form method="post" action="{url}/queue"><button>Win</button></form>'
    other = serve(lambda _: Reply(form, headers={"Content-Type": "text/html"}))
    page.goto(other.url.replace("127.0.0.1", "other.test"))
    assert page.evaluate("url => fetch(url).then(() => 'read', () => 'blocked')", f"{url}/api/status") == "blocked"
    assert "Failures by cause" not in page.frames[1].content()
    page.get_by_role("button").click()
    expect(page.locator("body")).to_contain_text("may not call")
    assert page.goto(url.replace("127.0.0.1", "other.test")).status == 403
    assert job_states(db) == {"failed": 1}

    page.goto(f"{url}/queue")
    expect(page.locator("rect.failed")).to_be_visible()
    page.get_by_role("listitem").filter(has_text="forbidden_address").get_by_role("button").click()
    expect(page.get_by_role("status")).to_have_text("1 requeued.")
    assert job_states(db) == {"queued": 1}


def test_a_new_uri_is_enriched_from_the_search(page, db, start):
    url = start(service, "--source", graphs.write("g.ttl", graphs.library(10)))
    page.goto(f"{url}/?q={EX}book1")
    page.get_by_role("button", name="Enrich it").click()
    page.wait_for_url("**/entity?*")
    wait_until(lambda: job_states(db) == {"done": 1})
    page.reload()
    expect(page.get_by_role("button", name="Fetch it again")).to_be_visible()
