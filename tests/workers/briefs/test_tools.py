"""The MCP server, as the SDK's own client meets it."""

import asyncio
import os

from mcp import Client, StdioServerParameters

from tests.support.graphs import EX, library, write
from tests.support.product import job_states, labels
from tests.support.servers import program
from workers.config.settings import load_settings
from workers.features import connect
from workers.service.tools import make_server

NAMESAKES = """
:velm1 a :Town ; rdfs:label "Velm" ; :river "Osk" .
:velm2 a :Town ; rdfs:label "Velm" ; :river "Tarn" .
"""


async def text_of(client, tool, is_error=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == is_error, result
    return result.content[0].text


def test_every_tool_answers_within_its_budget_and_stores_nothing(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", library(30) + NAMESAKES))
    jobs = job_states(db)

    async def use():
        server = StdioServerParameters(command=str(program("kgbrief")), args=["mcp"], env=dict(os.environ))
        async with Client(server) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["search", "describe", "link"]
            assert (await text_of(client, "search", query="Writer 1")).startswith(f"Writer 1 (Writer) <{EX}writer1>")
            assert f"<{EX}town3>" in await text_of(client, "link", text="They met in Town 3.")
            book = await text_of(client, "describe", entity="Book 3", about="How many pages?")
            assert book.splitlines()[:2] == [f"Book 3 (Book) <{EX}book3>", "pages: 103"]
            followed = book.rpartition("<")[2].partition(">")[0]
            assert f"<{followed}>\n" in await text_of(client, "describe", entity=f"<{followed}>")
            choices = await text_of(client, "describe", entity="Velm")
            assert choices.startswith("Ambiguous") and "river: Osk" in choices and "river: Tarn" in choices
            assert "not in the database" in await text_of(client, "describe", True, entity=f"{EX}nothing")
            calls = {"search": {"query": "Book"}, "describe": {"entity": "Town 1"}, "link": {"text": "Book 1, Book 2"}}
            for budget in (1, 3, 12, 40, 100):
                for tool, arguments in calls.items():
                    assert 0 < len(await text_of(client, tool, **arguments, max_tokens=budget)) <= 4 * budget

    asyncio.run(use())
    assert job_states(db) == jobs


def test_submitting_is_a_tool_of_its_own(kgbrief, db):
    kgbrief("load", "--source", write("g.ttl", library(5)))

    async def use(server):
        async with Client(server) as client:
            assert "pages: 101" in await text_of(client, "describe", entity=f"{EX}book1") and not labels(db)
            assert "pages: 101" in await text_of(client, "submit", iri=f"{EX}book1")

    with connect(load_settings()) as context:
        asyncio.run(use(make_server(context, may_submit=True)))
    assert labels(db) == {f"{EX}book1": "Book 1"}
