"""Small graphs of the shapes that people bring. Each folder's `check.json` says what to run and what is right."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.product import sql

CHECKS = sorted((Path(__file__).parents[2] / "field_checks/graphs").iterdir())


@pytest.mark.parametrize("folder", CHECKS, ids=lambda folder: folder.name)
def test_a_graph_is_read_with_no_settings(kgbrief, db, folder):
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    check = json.loads(Path("check.json").read_text())
    for command in check["commands"]:
        kgbrief(*command)
    assert list(map(list, sql(db, check["sql"]))) == check["expect"], check["right"]
