"""What an HTTP error status means, and how long the server wants to be left alone."""

import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from api_client.addresses import host_of
from api_client.errors import FetchError, HostUnavailable, NeverWorks, NotFound, TryLater

MAX_RETRY_AFTER = 7 * 86_400.0
WIKIDATA_BAN_SECONDS = 86_400.0

_TIMEOUT_WORDS = ("timeout", "timed out", "time limit", "s1t00", "execution time", "cancelled")
_BAN = re.compile(r"you have been banned until (\d[\dtz:.+-]+[\dz])?")


def failure_of(response: httpx.Response, body: bytes) -> FetchError:
    """The error for a response that is no success. `body` is never quoted, since servers echo secrets in it."""
    status, host = response.status_code, host_of(str(response.url))
    text = body.decode("latin-1").lower()
    message = f"{host} answered HTTP {status} {httpx.codes.get_reason_phrase(status)}".rstrip()
    timeout = TryLater("timeout", f"{message}: it ran out of time", host)
    wait = retry_after(response.headers.get("Retry-After", ""), time.time())
    if status == 429:
        if wait is None and "timed out" in text:  # QLever's answer to a query that took too long
            return timeout
        return HostUnavailable("throttled", message, host, wait)
    if status >= 500 and wait is not None:
        return HostUnavailable("server_error", message, host, wait)
    if status in (404, 410):
        return NotFound(message, host, is_gone=status == 410)
    if status == 403 and (ban := _BAN.search(text)):
        return HostUnavailable("banned", f"{host} has banned this client for a while", host, _ban_seconds(ban[1]))
    if status in (401, 403):
        setting = "contact" if "user-agent" in text else "credentials"
        return NeverWorks("unauthorized", f"{message}; check the {setting} setting for {host}", host)
    if status in (408, 504) or (status >= 500 and any(word in text for word in _TIMEOUT_WORDS)):
        return timeout
    if status == 206:
        return TryLater("partial", message, host)
    if status >= 500 or status in (202, 425):
        return TryLater("server_error", message, host)
    return NeverWorks("rejected", message, host)


def retry_after(header: str, now: float) -> float | None:
    """The seconds that a `Retry-After` header asks for, whether it gives a number or a date."""
    try:
        if header.strip().isdecimal():
            return min(float(header), MAX_RETRY_AFTER)
        return _seconds_until(parsedate_to_datetime(header), now)
    except ValueError:
        return None


def _ban_seconds(stated_end: str | None) -> float:
    try:
        return _seconds_until(datetime.fromisoformat((stated_end or "").upper()), time.time())
    except ValueError:
        return WIKIDATA_BAN_SECONDS


def _seconds_until(moment: datetime, now: float) -> float:
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)
