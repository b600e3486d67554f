"""Remote JSON-LD contexts: those given by `--context`, and those fetched once and kept in the database."""

from api_client.rdf import RdfError
from api_client.rdf.contexts import check_context
from workers.context import Context
from workers.errors import InputError
from workers.graph.store import contexts


class KeptContexts:
    """The contexts in the database, as the store that `RemoteContexts` looks in before it fetches one."""

    def __init__(self, context: Context) -> None:
        self._database = context.database

    def find(self, url: str) -> bytes | None:
        return self._database.read(contexts.find, url)

    def keep(self, url: str, document: bytes) -> None:
        self._database.write(contexts.keep, url, document)


def keep_given(context: Context) -> None:
    """Store the local copies that the settings name, so that workers and later commands have them too."""
    kept = KeptContexts(context)
    for url, path in context.settings.context:
        try:
            document = path.read_bytes()
            check_context(url, document)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except RdfError as error:
            raise InputError(f"{path}: {error}") from error
        if kept.find(url) != document:
            kept.keep(url, document)
