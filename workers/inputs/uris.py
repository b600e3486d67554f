"""One URI, as typed."""

from api_client import iris
from models.graph.vocabulary import expand
from workers.errors import InputError
from workers.inputs.text import check_encoding
from workers.store.jobs import Submission


def to_iri(text: str) -> str:
    """Raises ValueError if `text` names nothing. Built-in prefixes such as `dbr:` may be used."""
    return iris.from_pasted(text if text.startswith("http") else expand(text))


def is_uri(text: str) -> bool:
    try:
        return bool(to_iri(text.strip()))
    except ValueError:
        return False


def to_submission(text: str) -> Submission:
    text = iris.without_credentials(text.strip())
    check_encoding(text)
    return Submission(text, to_iri(text))


def named(text: str) -> Submission:
    """For a URI that a command cannot go on without."""
    try:
        return to_submission(text)
    except ValueError as error:
        raise InputError(str(error)) from error


def spellings(text: str) -> list[str]:
    """How a graph may spell what was typed. As typed comes first: a graph may use a page's address as an IRI."""
    exact, iri = text.strip().removeprefix("<").removesuffix(">"), named(text).uri
    return list(dict.fromkeys([exact] * iris.is_valid(exact) + [iri, *iris.other_spellings(iri)]))
