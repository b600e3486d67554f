"""The README's Python and the example notebook, from a wheel, beside the user's own `models.py` and `workers`."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbclient import NotebookClient

from tests.test_docs import ROOT, blocks


@pytest.fixture
def installed(tmp_path, monkeypatch):
    site = tmp_path / "site"
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(site)
    # Compiled kernels stay valid while their sources keep their times.
    for cache in ROOT.glob("models/**/__pycache__"):
        if (folder := site / cache.parent.relative_to(ROOT)).is_dir():
            shutil.copytree(cache, folder / cache.name)
            for module in folder.glob("*.py"):
                shutil.copystat(cache.parent / module.name, module)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), os.environ["PYTHONPATH"]]))
    shutil.copytree(ROOT / "examples", "mine/examples")
    monkeypatch.chdir("mine")
    for folder in (Path(), Path("examples")):
        (folder / "workers").mkdir()
        for module in ("models.py", "workers/__init__.py"):
            (folder / module).write_text("raise SystemExit('the wrong module')")
    return site


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True)


def test_the_readme(installed):
    leaks = "import sys; print(kgbrief.__file__, {'models', 'workers', 'numba', 'sqlalchemy'} & set(sys.modules))"
    printed = python("-c", blocks("README.md", "python")[0] + leaks)
    assert "founded: 1888" in printed and f"{installed}/kgbrief/__init__.py set()" in printed
    assert "Lick Observatory" in python("-m", "kgbrief", "export", "entities", "--db", "observatories.db")


def test_the_notebook(installed):
    notebook = nbformat.read("examples/observatories.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": "examples"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    duplicates, cards, linked, _ = (output.data["text/html"] for output in outputs if "data" in output)
    assert "Jodrel Bank" in duplicates and "Mt. Stromlo" in duplicates and "Lick" not in duplicates
    assert "and 8 more cards" in cards and linked.count("<mark") == 2
