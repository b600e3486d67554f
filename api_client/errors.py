"""Failures of a fetch, arranged by what the caller can do about them."""


class FetchError(Exception):
    """A request that failed. `cause` is a short fixed word to group failures by; the message is for people."""

    def __init__(self, cause: str, message: str, host: str = "") -> None:
        super().__init__(message)
        self.cause = cause
        self.host = host


class TryLater(FetchError):
    """The same request may work in a while."""


class HostUnavailable(TryLater):
    """No request to this host will work for now: it is down, or asked to be left alone."""

    def __init__(self, cause: str, message: str, host: str, retry_after: float | None = None) -> None:
        super().__init__(cause, message, host)
        self.retry_after = retry_after


class NeverWorks(FetchError):
    """Asking again will not help until somebody changes something."""


class NotFound(FetchError):
    """The source answered, and knows no such thing. `is_gone` if it said that this is for good."""

    def __init__(self, message: str, host: str = "", is_gone: bool = False) -> None:
        super().__init__("not_found", message, host)
        self.is_gone = is_gone
