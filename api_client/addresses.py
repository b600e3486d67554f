"""Which network addresses a request may reach."""

import ipaddress
import re
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from api_client.errors import HostUnavailable, NeverWorks

CONTACT_NEEDED = "Wikimedia blocks clients that give no contact; set KGBRIEF_CONTACT to your e-mail address or web page"

_HOST = re.compile(r"[^:/?#]+://(?:[^/?#]*@)?([^/?#]{0,300})")
_WIKIMEDIA = re.compile(
    r"(?:.+\.)?(?:wik(?:idata|imedia|ipedia|tionary|isource|ibooks|iquote|inews|iversity|ivoyage|ifunctions)|mediawiki)"
    r"\.org\.?(?::\d+)?"
)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa")


def is_public(address: str) -> bool:
    """Whether `address` is on the open internet, looking through IPv4 wrapped in IPv6."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if wrapped := (ip.ipv4_mapped or ip.sixtofour):
            ip = wrapped
        elif ip in _NAT64:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        elif ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def host_of(url: str) -> str:
    """The host of `url`, with its port if it names one: the unit of limits and reports."""
    found = _HOST.match(url)
    return found[1].lower() if found else ""


def is_wikimedia(url: str) -> bool:
    """Whether `url` is at one of Wikimedia's sites, which block clients that do not say who runs them."""
    return _WIKIMEDIA.fullmatch(host_of(url)) is not None


def origin_of(url: str) -> str:
    """The `HOST:PORT` that a connection to `url` goes to."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def split_host(host_and_port: str) -> tuple[str, int | None]:
    """Split `HOST[:PORT]`, or a URL, into its host and port. Raises ValueError if it has no host."""
    parts = urlsplit(host_and_port if "://" in host_and_port else f"//{host_and_port.strip()}")
    if not parts.hostname:
        raise ValueError(f"{host_and_port!r} is not HOST or HOST:PORT")
    return parts.hostname, parts.port


class AddressGuard:
    """Lets requests reach public addresses, and private ones only on hosts that the operator named."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._allowed = {split_host(host) for host in allowed}

    def allow(self, host_and_port: str) -> None:
        """Let requests reach `HOST[:PORT]`, whatever its address. Without a port, all its ports are open."""
        self._allowed.add(split_host(host_and_port))

    def is_named(self, host: str, port: int | None) -> bool:
        """Whether the operator named this host, with this port or with none."""
        return not self._allowed.isdisjoint({(host, port), (host, None)})

    def resolve(self, host: str, port: int) -> list[str]:
        """The checked addresses of `host`. Connect to these very ones, since a second lookup may give others."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except socket.gaierror as error:
            raise HostUnavailable("dns", f"cannot resolve {host}: {error.strerror}", host) from error
        except UnicodeError as error:
            raise NeverWorks("bad_url", f"{host} is not a host name") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if not self.is_named(host, port) and not all(map(is_public, addresses)):
            raise _forbidden(host, port)
        return addresses

    def check_for_proxy(self, host: str, port: int) -> None:
        """Check a target that a proxy will contact. Behind one, public names often do not resolve."""
        try:
            self.resolve(host, port)
        except HostUnavailable:
            name = host.rstrip(".")
            if not self.is_named(host, port) and ("." not in name or name.endswith(_LOCAL_SUFFIXES)):
                raise _forbidden(host, port) from None


def _forbidden(host: str, port: int) -> NeverWorks:
    return NeverWorks(
        "forbidden_address",
        f"{host} is a private, loopback or link-local address; to allow it use --allow-host {host}:{port}",
    )
