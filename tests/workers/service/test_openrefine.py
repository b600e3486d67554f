"""The links and previews of the Reconciliation API, opened in a browser as OpenRefine opens them."""

import httpx
from playwright.sync_api import expect

from tests.support import graphs
from tests.support.product import service

LABELS = {
    "http://kb.example/shop": "The Shop",
    "http://kb.example/shop#till": "Its Till",
    "http://kb.example/A&B+C": "Both and More",
    "http://kb.example/caf%C3%A9?x=1#é": "The Café",
}


def test_iris_with_characters_that_an_address_reserves(page, db, start):
    turtle = "".join(f'<{iri}> rdfs:label "{label}" .' for iri, label in LABELS.items())
    manifest = httpx.get(start(service, "--reference", graphs.write("kb.ttl", turtle)) + "/reconcile").json()
    for iri, label in LABELS.items():
        for template in (manifest["view"]["url"], manifest["preview"]["url"]):
            as_openrefine = page.evaluate("url => encodeURI(url)", template.replace("{{id}}", iri))
            as_specified = template.replace("{{id}}", page.evaluate("iri => encodeURIComponent(iri)", iri))
            for url in (as_openrefine, as_specified):
                page.goto("about:blank")
                page.goto(url, wait_until="commit")
                expect(page.get_by_role("heading").first).to_have_text(label, timeout=20_000)
