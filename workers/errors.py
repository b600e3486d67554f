"""Failures that the user or the operator can mend, arranged by what a caller can do about them."""


class KgbriefError(Exception):
    """A failure that is reported as one message, with no traceback. The message says how to mend it."""


class UsageError(KgbriefError):
    """An option or setting is wrong."""


class InputError(KgbriefError):
    """A file, a line or a value cannot be used."""


class NotStoredError(InputError):
    """The database has no such entity, document or job."""


class StoreError(KgbriefError):
    """The database could not do what was asked."""


class DatabaseUnavailable(StoreError):
    """The database is away, busy or full. The same request may work later."""


class DataRejected(StoreError):
    """The database refuses these values, for example because of a constraint. Trying again will not help."""
