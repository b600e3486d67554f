"""Failures that are the user's or the operator's to mend. Each message says how."""


class KgbriefError(Exception):
    """Reported as one message, with no traceback."""


class UsageError(KgbriefError):
    """An option or setting is wrong."""


class InputError(KgbriefError):
    """A file or line cannot be read."""


class Unknown(InputError):
    """The database has no such entity, document or job."""


class StoreError(KgbriefError):
    """The database cannot be reached, read or written."""
