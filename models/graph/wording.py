"""Terms as people read them."""

import functools
import math
import re
from collections.abc import Iterable
from urllib.parse import unquote

from models.graph.terms import local_name, parse_literal
from models.graph.vocabulary import PREFIXES

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=\d)|[_-]+")
_DATE = re.compile(r"([+-]?)(\d{3,})(?:-(\d\d)(?:-(\d\d))?)?(?:T(\d\d:\d\d)[\d:.]*)?(Z|[+-]\d\d:\d\d)?")
_WEB_PAGE = re.compile(r"\?|\.(?:s?html?|php|aspx?|jsp|pdf)$|^https?://[^/]+/?$", re.IGNORECASE)
_INCOMING = (
    (r"(?:is )?(.+) of", r"has \1"),
    (r"has (.+)", r"\1 of"),
    (r"(\w+ed) by", r"\1"),
    (r"(\w+[^e]ed|made)", r"\1 by"),
    (
        r"(.*\b(?:in|on|at|to|for|from|with|by|after|as|about|into|starring|crosses|follows|depicts|knows|owns))",
        r"← \1",
    ),
)
_XSD = PREFIXES["xsd"]
_DATE_TYPES = {_XSD + name for name in ("date", "dateTime", "gYear", "gYearMonth")}
_MEASURE_TYPES = {_XSD + name for name in ("double", "float", "decimal")}
_COUNT_TYPES = {_XSD + name for name in ("integer", "int", "long", "nonNegativeInteger", "positiveInteger")}
_UNITS = "http://dbpedia.org/datatype/"
_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]


def printable(text: str) -> str:
    """`text` on one line: control characters become spaces if they are white space, else U+FFFD."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: " " if match[0] in "\t\n\r\u2028\u2029" else "\ufffd", text)


@functools.lru_cache(maxsize=4096)
def language_rank(tag: str, preferred: str) -> int:
    """Lower is better: the language, a variant of it, no language or all, English, any other."""
    if tag == preferred:
        return 0
    if tag.partition("-")[0] == preferred.partition("-")[0]:
        return 1
    if tag in ("", "mul"):
        return 2
    return 3 if tag.partition("-")[0] == "en" else 4


def best_label(terms: Iterable[str], language: str) -> str:
    """The literal that suits a reader of `language` best; of equals, the first."""
    best, best_rank, exact = "", 5, f'"@{language}'
    for term in terms:
        if term.endswith(exact) and "\\" not in term and (text := term[1 : -len(exact)].strip()):
            return printable(text)
        if term[0] == '"':
            text, tag, _ = parse_literal(term)
            if (rank := language_rank(tag, language)) < best_rank and text.strip():
                best, best_rank = text, rank
    return printable(best.strip())


def name_from_iri(iri: str) -> str:
    """What to call a thing that has no label. A web page is best known by its address."""
    if "dbpedia.org/resource/" not in iri and _WEB_PAGE.search(iri):
        return printable(iri.partition("://")[2].removeprefix("www.").removesuffix("/") or iri)
    name = local_name(iri)
    try:
        name = unquote(name, errors="strict")
    except UnicodeDecodeError:
        return name
    return printable(name.removeprefix("Category:").replace("_", " ").strip() or iri)


def words_from_iri(predicate: str) -> str:
    """What to call a predicate that has no label: `birthPlace` is "birth place"."""
    words = _WORD_BREAK.sub(" ", printable(unquote(local_name(predicate)))).split()
    return " ".join(word if word.isupper() else word.lower() for word in words) or predicate


def incoming_label(label: str, language: str) -> str:
    """A predicate read from its object's side: "author" becomes "author of", and "part of" "has part"."""
    if language.partition("-")[0] != "en" or not label.isascii():
        return f"← {label}"
    for pattern, wording in _INCOMING:
        if found := re.fullmatch(pattern, label):
            return found.expand(wording)
    return f"{label} of"


def readable_literal(term: str, language: str) -> str:
    text, _, datatype = parse_literal(term)
    if datatype in _DATE_TYPES and (date := _DATE.fullmatch(text)):
        return _readable_date(date, language.partition("-")[0] == "en")
    if datatype in _COUNT_TYPES and len(text) > 4 and text.isascii() and text.isdigit() and text[0] != "0":
        return f"{int(text):,}" if len(text) < 20 else text
    if datatype in _MEASURE_TYPES:
        return _readable_number(text)
    if datatype.startswith(_UNITS):
        return f"{_readable_number(text)} {words_from_iri(datatype)}"
    return printable(text).strip()


def _readable_number(text: str) -> str:
    try:
        number = float(text)
    except ValueError:
        return printable(text)
    if not math.isfinite(number) or not (1e-4 <= abs(number) < 1e15 or number == 0):
        return printable(text)
    return f"{number:,.15g}" if abs(number) >= 10_000 else f"{number:.10g}"


def _readable_date(date: re.Match[str], in_english: bool) -> str:
    sign, digits, month, day, clock, zone = date.groups()
    if clock == "00:00":
        clock = None
        # Wikidata writes a bare year as midnight UTC on the first of January.
        if (month, day, zone) == ("01", "01", "Z"):
            month = day = None
    time_of_day = f" {clock}{' UTC' if zone == 'Z' else zone or ''}" if clock else ""
    if not in_english or int(month or 1) not in range(1, 13):
        return sign.strip("+") + "-".join(filter(None, (digits, month, day))) + time_of_day
    year = (digits.lstrip("0") or "0") + (" BCE" if sign == "-" else "")
    parts = (day and day.lstrip("0"), month and _MONTHS[int(month) - 1], year)
    return " ".join(filter(None, parts)) + time_of_day
