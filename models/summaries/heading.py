"""The line under an entity's name."""

from models.graph.description import Links
from models.graph.prefixes import expand
from models.graph.profile import GraphProfile
from models.graph.terms import parse_literal
from models.graph.vocabulary import Role
from models.graph.wording import FOREIGN, language_rank, without_markup
from models.text.sentences import split_sentences

MAX_CHARACTERS = 240
WHOLE_UP_TO = 160
"""A longer text is cut after its first sentence."""
MIN_CHARACTERS = 40
"""A first sentence that is shorter than this is followed by the next."""

_COMMENT = expand("rdfs:comment")


def describe(profile: GraphProfile, outgoing: Links, name: str) -> str | None:
    """Return the start of a record's best description as one line, or None if it has none for this reader."""
    role, language = profile.vocabulary.role, profile.language
    candidates = [
        ((language_rank(literal.language, language), _is_note(predicate), len(literal.text) > MAX_CHARACTERS), literal)
        for predicate, terms in outgoing.items()
        if role(predicate) is Role.ABSTRACT
        for literal in (parse_literal(term) for term in terms if term[0] == '"')
        if len(literal.text) > 2 * len(name) or literal.text.strip().lower() not in ("", name.lower())
    ]
    if not candidates:
        return None
    (rank, _, _), (text, tag, _) = min(candidates)
    if rank == FOREIGN and _has_familiar_name(profile, outgoing):
        return None
    text = text[: 2 * MAX_CHARACTERS]
    if "<" in text or "  " in text or not text.isprintable():
        text = without_markup(text)
    return _shorten(text.strip(), tag or language) or None


def _has_familiar_name(profile: GraphProfile, outgoing: Links) -> bool:
    tags = (parse_literal(term).language for term in profile.vocabulary.terms(outgoing, Role.LABEL) if term[0] == '"')
    return any(tag and language_rank(tag, profile.language) < FOREIGN for tag in tags)


def _is_note(predicate: str) -> bool:
    return predicate == _COMMENT or predicate.endswith("Note")


def _shorten(text: str, language: str) -> str:
    if len(text) > WHOLE_UP_TO:
        kept = 0
        for sentence in split_sentences(text, language):
            if kept < MIN_CHARACTERS:
                kept = text.index(sentence, kept) + len(sentence)
        text = text[:kept]
    if len(text) <= MAX_CHARACTERS:
        return text
    cut = text[: MAX_CHARACTERS - 1]
    return (cut.rpartition(" ")[0] if " " in cut[-MIN_CHARACTERS:] else cut).rstrip(",;:") + "…"
