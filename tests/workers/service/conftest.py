import os
import subprocess
from contextlib import closing

import httpx
import pytest
from playwright.sync_api import sync_playwright

from api_client import Client
from tests.conftest import OFFLINE
from tests.support.product import service
from tests.support.servers import program

# Another site is played by a name that only this browser knows, and no other name resolves.
NAMES = "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def demo_url(tmp_path_factory):
    """The service on the demo's database. Tests share it, and so only add to it."""
    db, env = tmp_path_factory.mktemp("demo") / "demo.db", {"PYTHONPATH": str(OFFLINE)}
    subprocess.run([program("kgbrief"), "demo", "--db", db], env=os.environ | env, check=True, capture_output=True)
    with service("--db", db, "--allow-origin", "https://App.example:443/", env=env) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    """It ends with its module, since Playwright keeps an event loop running in the tests' thread."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=[NAMES])


@pytest.fixture
def page(browser):
    with closing(browser.new_page()) as opened:
        yield opened


@pytest.fixture
def http(demo_url):
    with httpx.Client(base_url=demo_url, timeout=60) as client:
        yield client


@pytest.fixture
def client(demo_url):
    with Client(demo_url) as opened:
        yield opened
