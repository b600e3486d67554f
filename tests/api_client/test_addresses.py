import pytest

from api_client.addresses import AddressGuard, is_public, origin_of
from api_client.errors import NeverWorks

PRIVATE = """127.0.0.1 127.8.9.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1
255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1:: ::10.0.0.1"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_addresses_off_the_open_internet_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2620:0:861:ed1a::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_public_addresses(address):
    assert is_public(address)


def test_a_named_port_opens_no_other():
    guard = AddressGuard(["127.0.0.1:8000"])
    assert guard.resolve("127.0.0.1", 8000) == ["127.0.0.1"]
    for host, port in (("127.0.0.1", 8001), ("localhost", 8000)):
        with pytest.raises(NeverWorks, match="--allow-host"):
            guard.resolve(host, port)


def test_one_private_address_among_public_ones_is_refused(monkeypatch):
    answers = [(2, 1, 6, "", (address, 80)) for address in ("8.8.8.8", "10.0.0.1")]
    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: answers)
    with pytest.raises(NeverWorks):
        AddressGuard().resolve("kb.example", 80)


@pytest.mark.parametrize("host", ["intranet", "db.internal", "printer.local", "localhost"])
def test_local_names_are_not_handed_to_a_proxy(host):
    with pytest.raises(NeverWorks):
        AddressGuard().check_for_proxy(host, 80)


def test_origins_have_the_port_that_is_used():
    assert origin_of("https://user:secret@KB.example/x") == "kb.example:443"
    assert origin_of("http://[::1]:81/") == "[::1]:81"
