"""The docs say what the product does. Run this module to rewrite the command reference."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import httpx
from typer.main import get_command
from typer.testing import CliRunner

from tests.support import graphs
from tests.support.product import service, sql
from workers.cli import app
from workers.config.settings import Settings
from workers.db.views import VIEWS

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def reference():
    """Options that most commands share are listed once."""
    helps = {
        name: CliRunner().invoke(app, [name, "--help"], prog_name="kgbrief", terminal_width=200).output
        for name in get_command(app).commands
    }
    unwrapped = {name: re.sub(r"\n {20,}", "  ", text) for name, text in helps.items()}
    lines = {name: re.sub(r"(?<=\S) {2,}", "  ", text).splitlines() for name, text in unwrapped.items()}
    shared = [
        line for line in lines["run"] if line.startswith("  -") and sum(line in each for each in lines.values()) > 5
    ]
    sections = {"Shared options": ["Each command's --help lists those that it takes.", "", *shared]}
    sections |= {name: [line for line in each if line not in shared] for name, each in lines.items()}
    bodies = ("\n".join(each).removesuffix("Options:").strip() for each in sections.values())
    return "# Commands\n" + "".join(
        f"\n## {name}\n\n```text\n{body}\n```\n" for name, body in zip(sections, bodies, strict=True)
    )


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference()


def test_every_setting_is_documented_and_the_example_is_valid():
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []
    Path("kgbrief.toml").write_text(blocks("docs/settings.md", "toml")[0])
    assert Settings().k == 10


def test_views_and_queries(kgbrief, any_db):
    kgbrief("demo", "--db", any_db)
    page = (ROOT / "docs/sql.md").read_text(encoding="utf-8")
    for view in VIEWS:
        columns = kgbrief("export", view).out.partition("\n")[0].replace(",", ", ")
        assert f"| `{view}` | `{columns}` |" in page
    assert [bool(sql(any_db, query)) for query in blocks("docs/sql.md", "sql")] == [True] * 10


def test_the_service_page(kgbrief, capfd, start):
    kgbrief("demo")
    url = start(service, "--db", "kgbrief-demo.db")
    exec(blocks("docs/service.md", "python")[0].replace("http://127.0.0.1:8000", url), {})
    assert capfd.readouterr().out == blocks("docs/service.md", "text")[0]
    for line in blocks("docs/service.md", "sh")[1].replace("localhost:8000", url).splitlines():
        assert json.loads(subprocess.check_output([*shlex.split(line), "--silent", "--fail"]))
    page = (ROOT / "docs/service.md").read_text(encoding="utf-8")
    routes = httpx.get(f"{url}/openapi.json").json()["paths"]
    assert [path for path in routes if f"{path}`" not in page and not path.startswith("/reconcile/")] == []


def test_the_pages_on_python_and_language_models(kgbrief, capfd):
    kgbrief("demo")
    shutil.copytree(ROOT / "examples", "examples")
    for page in ("docs/python.md", "docs/agents.md"):
        exec(blocks(page, "python")[0], {})
        assert capfd.readouterr().out == blocks(page, "text")[0]


def test_the_readme_shows_real_output(kgbrief):
    printed = kgbrief("demo").out.splitlines()
    assert [line for line in blocks("README.md", "text")[0].splitlines() if line not in printed] == []


def test_the_readme_works_on_a_graph_of_ones_own(kgbrief):
    graphs.write("graph.ttl", graphs.library(30))
    for program, *words in (shlex.split(line, comments=True) for line in blocks("README.md", "sh")[1].splitlines()):
        assert kgbrief(*words).out if program == "kgbrief" else sql(*words)


def test_every_command_in_the_docs_parses():
    pages = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    lines = re.findall(r"^ *kgbrief ((?!is |enriches )[a-z]+ [^>&#\n]*)", pages, re.MULTILINE)
    assert len(lines) > 25
    for name, *words in map(shlex.split, lines):
        get_command(app).commands[name].make_context(name, words)


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\(([\w/.]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
            target = (page.parent / name if name else page).read_bytes().lower().replace(b" ", b"-")
            assert not anchor or f"#-{anchor}\n".encode() in target, (page.name, name, anchor)


def test_the_walk_through_from_a_feed_to_a_report(kgbrief):
    shutil.copytree(ROOT / "examples", "examples")
    for program, *words in map(shlex.split, blocks("docs/feeds.md", "sh")[0].splitlines()):
        if program == "kgbrief":
            printed = kgbrief(*words).out
        else:
            (shutil.copytree if "-r" in words else shutil.copy)(*words[-2:])
    rows = sql("feed.db", blocks("docs/feeds.md", "sql")[0])
    assert [printed, "".join(f"{name}|{count}\n" for name, count in rows)] == blocks("docs/feeds.md", "text")


def test_the_guide_to_matching_shows_real_output(kgbrief):
    shutil.copytree(ROOT / "examples", "examples")
    for commands, shown in zip(blocks("docs/matching.md", "sh"), blocks("docs/matching.md", "text"), strict=True):
        printed = [kgbrief(*shlex.split(line)[1:]).out for line in commands.splitlines()]
        assert printed[-1] == shown


if __name__ == "__main__":
    (ROOT / "docs/commands.md").write_text(reference(), encoding="utf-8")
