"""Reading one URI as somebody has typed it."""

from api_client import iris
from models.graph.vocabulary import expand
from workers.errors import InputError
from workers.inputs.text import check_encoding
from workers.queue.job import Submission


def to_iri(text: str) -> str:
    """Return the IRI that `text` names, or raise ValueError. Built-in prefixes such as `dbr:` may be used."""
    return iris.from_pasted(text if text.startswith("http") else expand(text))


def is_uri(text: str) -> bool:
    try:
        return bool(to_iri(text.strip()))
    except ValueError:
        return False


def to_submission(text: str) -> Submission:
    """Read a URI to submit, without any credentials in it, or raise ValueError."""
    text = iris.without_credentials(text.strip())
    check_encoding(text)
    return Submission(text, to_iri(text))


def require_uri(text: str) -> Submission:
    """Read a URI that a command cannot go on without, or raise InputError."""
    try:
        return to_submission(text)
    except ValueError as error:
        raise InputError(str(error)) from error


def spellings(text: str) -> list[str]:
    """Return the ways in which a graph may spell what was typed. As typed is first: a page's address can be an IRI."""
    exact, iri = text.strip().removeprefix("<").removesuffix(">"), require_uri(text).uri
    as_typed = [exact] if iris.is_valid(exact) else []
    return list(dict.fromkeys([*as_typed, iri, *iris.other_spellings(iri)]))
