import httpx
import pytest

from api_client import Client, Refused
from tests.support.product import service


def test_no_other_address_without_a_token(kgbrief, tmp_path):
    assert "KGBRIEF_TOKEN" in kgbrief("serve", "--host", "0.0.0.0", status=2).err
    assert list(tmp_path.iterdir()) == []


def test_a_taken_port_is_named(kgbrief, demo_url):
    assert "--port" in kgbrief("serve", "--port", httpx.URL(demo_url).port, status=1).err


def test_a_token_guards_all_but_health_and_bodies_have_a_limit(db, start):
    url = start(lambda: service(env={"KGBRIEF_TOKEN": "sésame", "KGBRIEF_MAX_BODY_BYTES": "1000"}))
    with httpx.Client(base_url=url) as http:
        paths = http.get("/openapi.json", auth=("anyone", "sésame")).json()["paths"]
        for path in {*paths, "/", "/queue", "/static/style.css", "/openapi.json", "/nowhere"}:
            for wrong in ("", "Bearer", "Bearer sesame", "Basic !!", "Basic c8Opc2FtZQ=="):
                status = http.get(path, headers={"Authorization": wrong}).status_code
                assert status == (200 if path.startswith("/health") else 401), path
        for body in (b" " * 1001, iter([b" " * 600] * 2)):
            for path in ("/api/entities",) if not isinstance(body, bytes) else ("/api/entities", "/link"):
                assert http.post(path, content=body, auth=("", "sésame")).status_code == 413
    with Client(url, "sésame") as right, Client(url) as anonymous:
        assert right.status().entities == 0
        with pytest.raises(Refused, match="token"):
            anonymous.status()


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1.evil.example:8000", ""])
def test_another_name_for_loopback_is_refused(http, host):
    assert http.get("/api/status", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 403


@pytest.mark.parametrize(
    ("origin", "is_allowed"),
    [
        ("http://127.0.0.1:3333", True),
        ("http://localhost:3333", True),
        ("https://app.example", True),
        ("http://app.example", False),
        ("https://evil.example", False),
        ("http://localhost.evil.example", False),
        ("null", False),
    ],
)
def test_origins(http, origin, is_allowed):
    preflight = http.options("/api/retry", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    posted = http.post("/api/retry", headers={"Origin": origin})
    for answer in (preflight, posted, http.get("/reconcile", headers={"Origin": origin})):
        assert answer.is_success == is_allowed
        assert answer.headers.get("access-control-allow-origin") == (origin if is_allowed else None)
