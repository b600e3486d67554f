"""The client of kgbrief's service, and the protocols that kgbrief speaks: RDF, SPARQL, Linked Data and feeds."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from api_client.client import Client, InputWarning
    from api_client.connection import NotStored, Refused, ServiceError, Unavailable

__all__ = ["Client", "InputWarning", "NotStored", "Refused", "ServiceError", "Unavailable"]


def __getattr__(name: str) -> object:
    """Import the client on first use, so that a command that needs another module here does not wait for httpx."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from api_client import client, connection

    return getattr(connection, name, None) or getattr(client, name)
