"""Other ways of writing a label: in natural order, shortened, or abbreviated."""

import re
from collections.abc import Iterator

from models.linking.cues import ARTICLES, LEGAL_FORMS
from models.linking.entries import EntityType

WELL_KNOWN_LINKS = 20
"""The incoming links from which an entity is known by short abbreviations too."""

_BRACKETS = re.compile(r"\s*[(\[（]")
_COMMA = re.compile(r",\s+")
_LIFE_DATES = re.compile(r",?\s+\(?(?:(?:ca?|b|d|fl)\.? )?(?:\d{3,4}\??\s?[-–]|[-–]\d{3,4}).*$")
_OF = re.compile(r" of (?:the )?", re.IGNORECASE)


def without_brackets(label: str) -> str:
    return _BRACKETS.split(label, 1)[0] or label


def reordered(name: str, entity_type: EntityType, is_term: bool) -> Iterator[str]:
    """Yield the same name in other words or another order: "Fenwarden, Lotte, 1871-1940" is "Lotte Fenwarden"."""
    if " & " in name:
        yield name.replace(" & ", " and ")
    elif " and " in name and not is_term:
        yield name.replace(" and ", " & ")
    if "," in name and entity_type != EntityType.PLACE:
        head, *modifiers = _COMMA.split(_LIFE_DATES.sub("", without_brackets(name)))
        if len(modifiers) == 1 and not _is_legal_form(modifiers[0]):
            yield f"{modifiers[0]} {head}"
        elif 1 < len(modifiers) <= 3 and is_term:
            yield " ".join([*reversed(modifiers), head])
            yield " ".join([*modifiers, head])
            yield " ".join([*modifiers[:-1], head, modifiers[-1]])
        elif modifiers and entity_type == EntityType.PERSON:
            yield f"{modifiers[0]} {head}"
    elif is_term and len(parts := _OF.split(name)) == 2:
        yield f"{parts[1]} {parts[0]}"


def shortened(label: str, entity_type: EntityType, is_term: bool) -> Iterator[str]:
    """Yield a label without its qualifier, its article or its legal form."""
    name = without_brackets(label)
    yield name
    # What precedes the comma in "Deficiency, Vitamin D" is a broader term, and in "Fenwarden, Lotte" a surname.
    if not is_term and entity_type != EntityType.PERSON:
        name = _COMMA.split(name, 1)[0]
        yield name
    parts = name.split()
    # "Los Angeles" and "Le Corbusier" never lose their articles, but "The Hague" does.
    articles = {"the"} if entity_type in (EntityType.PLACE, EntityType.PERSON) else ARTICLES
    if len(parts) > 1 and parts[0].lower() in articles:
        parts = parts[1:]
        is_plural = parts[0].endswith("s")
        if len(parts) > 1 or is_plural or entity_type == EntityType.PLACE:  # "Beatles", but not "Road" for "The Road"
            yield " ".join(parts)
    if not is_term and entity_type in (EntityType.ORGANISATION, EntityType.UNKNOWN):
        yield without_legal_form(" ".join(parts)) if len(parts) > 1 else name


def without_legal_form(name: str) -> str:
    """Return "Apple" for "Apple Inc.", and any other name as it is."""
    parts = name.split()
    while len(parts) > 1 and (_is_legal_form(parts[-1]) or parts[-1] == "&"):
        parts.pop()
    return " ".join(parts).rstrip(",")


def _is_legal_form(word: str) -> bool:
    return word.lower().replace(".", "") in LEGAL_FORMS


def surname(label: str) -> str | None:
    """Return the surname in a person's label of several words."""
    name = without_brackets(label)
    parts = _COMMA.split(name, 1)[0].split()
    return parts[-1] if len(parts) > 1 or (parts and "," in name) else None


def abbreviations(label: str, entity_type: EntityType, in_links: int) -> Iterator[str]:
    """Yield a proper name's initials, and for a well-known place its clipped forms: Calif., Ky., Fla., W.Va."""
    parts = _COMMA.split(without_brackets(label), 1)[0].split()
    initials = "".join(part[0] for part in parts if part[0].isupper())
    if in_links < WELL_KNOWN_LINKS:
        if len(initials) >= 3 and entity_type not in (EntityType.PLACE, EntityType.PERSON):
            yield initials
        return
    if len(initials) >= 2:
        yield initials
    if entity_type == EntityType.PLACE and len(parts) in (1, 2) and len(parts[-1]) > 4:
        lead = parts[0][0] if len(parts) == 2 else ""
        last = parts[-1]
        for clipped in (last[0] + last[-1], last[:2] + last[-1], last[:2], last[:3], last[:4], last[:5]):
            if len(clipped) < len(last) - 1:
                yield lead + clipped
