"""Keeps a Python process to loopback. Tests put this folder on the path of every process that they start."""

import ipaddress
import socket
import sys


def _is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "localhost")


def _refuse_the_outside(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and not _is_loopback(arguments[0]):
        raise socket.gaierror(socket.EAI_NONAME, "tests resolve loopback only")
    is_internet = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    if is_internet and not _is_loopback(arguments[1][0]):
        raise PermissionError(f"tests reach loopback only, not {arguments[1][0]}")


sys.addaudithook(_refuse_the_outside)
