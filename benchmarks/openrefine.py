"""Real OpenRefine reconciles a column of hash IRIs, and Chromium follows each cell's link and preview."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from benchmarks.common import arguments, print_table, require
from tests.support import servers
from tests.support.product import service

ENTITIES = {
    "Hale Woodruff": "http://kb.example/artists#woodruff",
    "Käthe Kollwitz": "http://kb.example/artists#Käthe",
    "Gilbert and George": "http://kb.example/artists#Gilbert&George",
    "Currier and Ives": "http://kb.example/id/Currier_&_Ives",
    "Superstudio": "http://kb.example/id/Super+Studio",
    "Paul Cezanne": "http://kb.example/id?name=C%C3%A9zanne&kind=person#it",
    "Register of Artists": "http://kb.example/artists",
}
# OpenRefine's page asks the internet for a newer version, and for Wikidata's service.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def openrefine(folder: Path) -> Iterator[servers.Server]:
    port = servers.free_port()
    (folder / "hosts").write_text("127.0.0.1 localhost\n")
    command = [servers.program("openrefine"), "-i", "127.0.0.1", "-p", port, "-d", folder / "projects"]
    env = {"HOME": str(folder), "JAVA_TOOL_OPTIONS": f"-Drefine.headless=true -Djdk.net.hosts.file={folder}/hosts"}
    # Debian's script does not pass signals on to Java.
    with servers.ServerGroup(command, port, f"http://127.0.0.1:{port}", env=os.environ | env) as running:
        yield running


def reconcile(refine_url: str, service_url: str) -> tuple[str, list[str | None]]:
    """Make a project of the names and reconcile it. Returns the project's id, and what each row was matched to."""
    with httpx.Client(base_url=f"{refine_url}/command/core/", timeout=120, trust_env=False) as refine:
        token = {"csrf_token": refine.get("get-csrf-token").json()["token"]}
        table = {"project-file": ("artists.tsv", "\n".join(["name", *ENTITIES]).encode())}
        form = {"format": "text/line-based/*sv", "options": json.dumps({"encoding": "UTF-8", "separator": "\t"})}
        created = refine.post("create-project-from-upload", params=token, data=form, files=table)
        project = {"project": httpx.URL(created.headers["Location"]).params["project"]}
        manifest = httpx.get(service_url, trust_env=False).json()
        config = {"mode": "standard-service", "service": service_url, "autoMatch": True, "columnDetails": []}
        config |= {name: manifest[name] for name in ("identifierSpace", "schemaSpace")}
        form = {"columnName": "name", "config": json.dumps(config), "engine": '{"facets": []}'}
        refine.post("reconcile", params=token | project, data=form).raise_for_status()
        servers.wait_until(lambda: not refine.get("get-processes", params=project).json()["processes"], 300, 0.5)
        rows = refine.get("get-rows", params=project | {"limit": 100}).json()
    recons = [rows["pool"]["recons"].get(row["cells"][0].get("r"), {}) for row in rows["rows"]]
    return project["project"], [(recon.get("m") or {}).get("id") for recon in recons]


def headings_shown(project_url: str, service_url: str) -> tuple[list[str], list[str]]:
    """For each name, the heading of the preview that OpenRefine shows, and that of the page that its link opens."""
    previews, pages = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=servers.program("chromium"), args=[LOOPBACK_ONLY])
        page = browser.new_page()
        page.goto(project_url)
        page.wait_for_selector(".data-table")
        page.evaluate(
            "url => new Promise(done => ReconciliationManager.getOrRegisterServiceFromUrl(url, done))", service_url
        )
        page.reload()
        for name in ENTITIES:
            link = page.get_by_role("link", name=name, exact=True)
            link.hover()
            preview = page.frame_locator(".data-table-topic-popup iframe").locator("body")
            previews.append(preview.inner_text().partition("\n")[0])
            with page.expect_popup() as opened:
                link.click()
            pages.append(opened.value.locator("h1").inner_text())
            opened.value.close()
            page.mouse.move(0, 0)
    return previews, pages


def main() -> None:
    arguments(__doc__)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        label = "http://www.w3.org/2000/01/rdf-schema#label"
        triples = (f'<{iri}> <{label}> "{name}" ; <http://kb.example/medium> "oil" .' for name, iri in ENTITIES.items())
        (folder / "artists.ttl").write_text("\n".join(triples))
        with service("--db", folder / "kg.db", "--source", folder / "artists.ttl") as url, openrefine(folder) as refine:
            project, matches = reconcile(refine.url, f"{url}/reconcile")
            previews, pages = headings_shown(f"{refine.url}/project?project={project}", f"{url}/reconcile")
    print_table(["name", "matched to", "preview", "page"], zip(ENTITIES, matches, previews, pages, strict=True))
    require(matches == list(ENTITIES.values()), "some names were not matched")
    require(previews == pages == list(ENTITIES), "some links show the wrong thing")


if __name__ == "__main__":
    main()
