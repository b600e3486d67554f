"""IRIs as people paste them, and as publishers spell them."""

import re
import unicodedata
from urllib.parse import quote, unquote

MAX_LENGTH = 16_384
DBPEDIA = "http://dbpedia.org/resource/"
WIKIDATA = "http://www.wikidata.org/entity/"

# What may not stand between the angle brackets of N-Triples or SPARQL.
_UNSAFE = r'\x00-\x20<>"{}|^`\\\ud800-\udfff'
_IRI = re.compile(rf"[A-Za-z][A-Za-z0-9+.-]*:[^{_UNSAFE}]*")
_UNSAFE_CHARACTER = re.compile(f"[{_UNSAFE}]")
_SUBMITTED = re.compile(r"https?://[^/?#\s]+(?:[/?#].*)?|(?!https?:)[a-z][a-z0-9+.-]+:[^\s]+", re.IGNORECASE)
_UNPRINTABLE = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff\\ufeff]")
_WIKIPEDIA = re.compile(r"https?://([a-z-]+)\.(?:m\.)?wikipedia\.org/wiki/([^?#]+).*", re.IGNORECASE)
_DBPEDIA = re.compile(r"https?://(?:www\.|([a-z-]+)\.)?dbpedia\.org/(resource|page)/(.+)", re.IGNORECASE)
_WIKIDATA = re.compile(
    r"https?://(?:www\.|m\.)?wikidata\.org/(?:entity/|wiki/(?:Special:EntityData/|Property:|Lexeme:)?)"
    r"([QPL]\d+)(?:\.\w+)?/?(?:[?#].*)?",
    re.IGNORECASE,
)
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_KEPT_ESCAPED = {ord(character): f"%{ord(character):02X}" for character in ' "#%/<>?[\\]^`{|}'}
# Publishers differ in which of RFC 3986's sub-delimiters they leave as they are: all, a few, or none.
_UNESCAPED_BY_PUBLISHERS = ("!$&'()*+,;", "&*,", "")
_TITLE_ESCAPES = {code: escape for code, escape in _KEPT_ESCAPED.items() if chr(code) not in " /"}


def is_valid(iri: str) -> bool:
    """Whether `iri` is absolute and safe to write between angle brackets."""
    return _IRI.fullmatch(iri) is not None


def escape_unsafe(iri: str) -> str:
    """`iri` with the characters that cannot stand between angle brackets percent-encoded."""
    return _UNSAFE_CHARACTER.sub(lambda match: quote(match[0], errors="replace"), iri)


def without_credentials(text: str) -> str:
    """`text` with the `user:password@` taken out of every URL in it."""
    return _USERINFO.sub("", text) if "@" in text else text


def from_title(title: str, language: str = "en") -> str:
    """The DBpedia IRI of a Wikipedia page."""
    name = "_".join(title.replace("_", " ").split()).translate(_TITLE_ESCAPES)
    return _dbpedia_prefix(language) + name


def _dbpedia_prefix(language: str) -> str:
    return DBPEDIA if language == "en" else f"http://{language}.dbpedia.org/resource/"


def from_pasted(text: str) -> str:
    """The IRI that `text` stands for: pages of Wikipedia, DBpedia and Wikidata name their entities.

    Raises ValueError if it stands for none.
    """
    iri = without_credentials(text.strip().removeprefix("<").removesuffix(">").strip())
    if len(iri) > MAX_LENGTH:
        raise ValueError(f"a URI may have at most {MAX_LENGTH:,} characters")
    if not _SUBMITTED.fullmatch(iri) or _UNPRINTABLE.search(text.strip()):
        raise ValueError(f"{iri[:80]!r} is not a URI such as http://example.org/thing")
    if page := _DBPEDIA.fullmatch(iri):
        chapter, kind, name = page.groups()
        name = name.partition("#")[0] if kind == "page" else name
        iri = _dbpedia_prefix((chapter or "en").lower()) + name.replace(" ", "_")
    elif page := _WIKIPEDIA.fullmatch(iri):
        iri = from_title(unquote(page[2]), page[1].lower())
    elif page := _WIKIDATA.fullmatch(iri):
        iri = WIKIDATA + page[1].upper()
    if is_valid(iri):
        return iri
    if re.search(r"[<>]|\s[a-z]+://", iri):
        raise ValueError(f"{iri[:80]!r} is not a single URI")
    return escape_unsafe(iri)


def plain_spelling(iri: str) -> str:
    """One form for all the ways to percent-encode an IRI or compose its accents. Meaningful escapes stay."""
    return unicodedata.normalize("NFC", _ESCAPES.sub(_decoded, iri) if "%" in iri else iri)


def _decoded(escapes: re.Match[str]) -> str:
    try:
        text = unquote(escapes[0], errors="strict")
    except UnicodeDecodeError:
        return escapes[0].upper()
    return escape_unsafe(text.translate(_KEPT_ESCAPED))


def other_spellings(iri: str) -> list[str]:
    """The other ways in which a publisher is likely to have percent-encoded `iri`, or written its accents."""
    plain = plain_spelling(iri)
    spellings = [plain] + [quote(plain, safe="%/:#?=@" + unescaped) for unescaped in _UNESCAPED_BY_PUBLISHERS]
    spellings.append(unicodedata.normalize("NFD", plain))
    if plain.startswith(DBPEDIA):
        spellings.append(plain.replace("%2F", "/"))
    return [spelling for spelling in dict.fromkeys(spellings) if spelling != iri]
