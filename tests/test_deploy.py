"""What can be checked of `deploy/` without a container engine."""

import json
import re
import uuid
from pathlib import Path

import psycopg
import pytest
import yaml
from typer.main import get_command

from tests.support import servers
from workers.cli import app
from workers.config.settings import Settings
from workers.db.views import VIEWS

ROOT = Path(__file__).parents[1]
COMPOSE = (ROOT / "deploy/compose.yaml").read_text()
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()


def test_containers_run_real_commands_with_real_settings():
    ours = [each for each in yaml.safe_load(COMPOSE)["services"].values() if "build" in each]
    commands = [each["command"] for each in ours] + [json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1])]
    assert {name for name, *_ in commands} == {"worker", "serve", "follow"}
    for name, *arguments in commands:
        get_command(app).commands[name].make_context(name, arguments)
    variables = {name for each in ours for name in each["environment"]} - {"PGPASSWORD"}
    assert variables <= {f"KGBRIEF_{name.upper()}" for name in Settings.model_fields}


def test_no_default_secret_no_open_port_and_no_root():
    secrets = re.findall(r"\$\{\w*(?:PASSWORD|TOKEN)(..)", COMPOSE)
    assert secrets and set(secrets) == {":?"}
    ports = [port for each in yaml.safe_load(COMPOSE)["services"].values() for port in each.get("ports", ())]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)
    assert int(re.findall(r"^USER (\d+)", DOCKERFILE, re.M)[-1]) > 0
    copied = [name for names in re.findall(r"^COPY (\w.*) /", DOCKERFILE, re.M) for name in names.split()]
    assert copied and all((ROOT / name).exists() for name in copied)


def test_the_reporting_role_reads_the_views_and_nothing_else(kgbrief, start, postgres_url):
    db, reader = start(servers.scratch_database, postgres_url), f"reader_{uuid.uuid4().hex}"
    kgbrief("demo", "--db", db)
    with psycopg.connect(db, autocommit=True) as connection:
        for _ in range(2):
            connection.execute((ROOT / "deploy/reporting_role.sql").read_text())
        connection.execute(f"CREATE ROLE {reader} IN ROLE kgbrief_reporting; SET ROLE {reader}")
        counts = {view: connection.execute(f"SELECT count(*) FROM {view}").fetchone()[0] for view in VIEWS}
        assert counts["report_summaries"] and counts["report_link_candidates"]
        for forbidden in ("SELECT * FROM documents", "DELETE FROM report_jobs", "UPDATE entities SET label = ''"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(forbidden)
        connection.execute(f"RESET ROLE; DROP ROLE {reader}")
