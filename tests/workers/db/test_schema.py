import re
import sqlite3
from pathlib import Path

import rdflib
from alembic import command
from alembic.config import Config

from tests.support.graphs import library, write
from workers.db import schema

ROOT = Path(__file__).parents[3]


def test_alembics_own_commands_lead_to_the_tables(kgbrief, any_db):
    config = Config(ROOT / "alembic.ini")
    command.upgrade(config, "head")
    command.check(config)  # raises if `workers.db.tables` differs from what the migrations made
    command.current(config, check_heads=True)
    kgbrief("status")
    assert max(path.name[:4] for path in schema.migrations_folder().glob("versions/*.py")) == schema.HEAD


def test_commands_and_routes_open_no_transaction():
    modules = [path for folder in ("cli", "service") for path in (ROOT / "workers" / folder).rglob("*.py")]
    opening = re.compile(r"database\.(read|write|streaming)\(")
    assert modules and [path.name for path in modules if opening.search(path.read_text(encoding="utf-8"))] == []


def test_no_global_setting_of_sqlite3_or_rdflib_changes(kgbrief, db):
    kgbrief("run", "--source", write("g.ttl", library(3)))
    kgbrief("export", "summaries", "--format", "turtle")
    assert {adapter.__module__ for adapter in sqlite3.adapters.values()} <= {"sqlite3.dbapi2"}
    assert rdflib.NORMALIZE_LITERALS
