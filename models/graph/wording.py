"""Terms as people read them."""

import functools
import math
import re
from collections.abc import Iterable
from urllib.parse import unquote

from models.graph import paths
from models.graph.prefixes import PREFIXES, SCHEMA_ORG
from models.graph.terms import local_name, parse_literal, unit_of

FOREIGN = 4
"""The `language_rank` of a language that the reader may not know."""

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=\d)|[_-]+")
_DATE = re.compile(r"([+-]?)(\d{3,})(?:-(\d\d)(?:-(\d\d))?)?(?:T(\d\d:\d\d)[\d:.]*)?(Z|[+-]\d\d:?\d\d)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = re.compile(
    r"P(?:(?P<year>\d+)Y)?(?:(?P<month>\d+)M)?(?:(?P<week>\d+)W)?(?:(?P<day>\d+)D)?"
    r"(?:T(?:(?P<hour>\d+)H)?(?:(?P<minute>\d+)M)?(?:(?P<second>[\d.]+)S)?)?"
)
_POINT = re.compile(r"POINT ?\((-?\d{1,3}(?:\.\d+)?) (-?\d{1,2}(?:\.\d+)?)\)", re.IGNORECASE)
_CODE = re.compile(r"[A-Z]{1,3}\d{1,3}(?:\.\d)?[a-z]?[_ ](?=[^\W\d_])")
_CLASS_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WEB_PAGE = re.compile(r"\?|\.(?:s?html?|php|aspx?|jsp|pdf)$|^https?://[^/]+/?$", re.IGNORECASE)
_INCOMING = (
    (r"has (.+) of", r"← has \1 of"),
    (r"(consists of|is in .+)", r"← \1"),
    (r"(?:is )?(.+) of", r"has \1"),
    (r"has (.+)", r"\1 of"),
    (r"member of .+", "has member"),
    (r"(.+ (?:of|in) .+ .+|country of .+|.+ (?:\w+ed|held|spoken|written)|.+,.+)", r"← \1"),
    (r"(\w+ed) by", r"\1"),
    (r"(\w+[^e]ed|made)", r"\1 by"),
    (
        r"(.*\b(?:in|on|at|to|for|from|with|by|after|as|about|into"
        r"|starring|crosses|follows|depicts|knows|owns|contains|includes|uses|cites|studies"
        r"|\w+(?:ates|ibits|resents|duces|fies|izes)))",
        r"← \1",
    ),
)
_XSD = PREFIXES["xsd"]
_DATE_TYPES = {_XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")}
_DATE_TYPES |= {schema + name for schema in SCHEMA_ORG for name in ("Date", "DateTime")}
_MEASURE_TYPES = {_XSD + name for name in ("double", "float", "decimal")}
_COUNT_TYPES = {_XSD + name for name in ("integer", "int", "long", "nonNegativeInteger", "positiveInteger")}
_TEXT_TYPES = {"", _XSD + "string"}
_MARKUP_TYPES = {PREFIXES["rdf"] + name for name in ("HTML", "XMLLiteral")}
_HTML_TAG = re.compile(r"</?(?:html:)?(?:p|br|div|span|a|b|i|em|strong|sub|sup|ul|ol|li|h\d)(?:\s[^<>]*)?/?>")
_BOOLEANS = {"true": "yes", "1": "yes", "false": "no", "0": "no"}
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
    """Put text on one line: control characters become spaces if they are white space, else U+FFFD."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda match: " " if match[0] in "\t\n\r\u2028\u2029" else "\ufffd", text)


def without_markup(text: str) -> str:
    """Put text on one line, without the tags that format a paragraph of HTML."""
    return " ".join(printable(_HTML_TAG.sub(" ", text)).split())


@functools.lru_cache(maxsize=4096)
def language_rank(tag: str, preferred: str) -> int:
    """Rank a tag for a reader, from 0: the language, a variant of it, no language or all, English, any other."""
    if tag == preferred:
        return 0
    if tag.partition("-")[0] == preferred.partition("-")[0]:
        return 1
    if tag in ("", "mul"):
        return 2
    return 3 if tag.partition("-")[0] == "en" else FOREIGN


def best_label(terms: Iterable[str], language: str) -> str:
    """The literal that suits a reader of `language` best; of equals, the first."""
    best, best_rank, exact = "", FOREIGN + 1, f'"@{language}'
    for term in terms:
        if term.endswith(exact) and "\\" not in term and (text := term[1 : -len(exact)].strip()):
            return printable(text)
        if term[0] == '"':
            text, tag, _ = parse_literal(term)
            if (rank := language_rank(tag, language)) < best_rank and text.strip():
                best, best_rank = text, rank
    return printable(best.strip())


def address_of(iri: str) -> str:
    """An IRI as people write a web address."""
    return printable(iri.partition("://")[2].removeprefix("www.").removesuffix("/") or iri)


def name_from_iri(iri: str) -> str:
    """What to call a thing that has no label. A web page is best known by its address."""
    if "dbpedia.org/resource/" not in iri and _WEB_PAGE.search(iri):
        return address_of(iri)
    name = local_name(iri)
    try:
        name = unquote(name, errors="strict")
    except UnicodeDecodeError:
        return name
    return printable(name.removeprefix("Category:").replace("_", " ").strip() or iri)


def plain_words(label: str) -> str:
    """A predicate's label without the code that some ontologies put before it, such as "P108i"."""
    code = _CODE.match(label)
    return label[code.end() :] if code and code[0][-1] == " " and label[0] in "PRL" else label


@functools.lru_cache(maxsize=20_000)
def words_from_iri(predicate: str) -> str:
    """What to call a predicate or path that has no label: `birthPlace` is "birth place"."""
    if " " in predicate:
        return " ".join(words_from_iri(step.predicate) for step in paths.steps_of(predicate))
    words = _WORD_BREAK.sub(" ", _without_codes(printable(unquote(local_name(predicate))))).split()
    return " ".join(word if word.isupper() else word.lower() for word in words) or predicate


@functools.lru_cache(maxsize=20_000)
def words_of(iri: str) -> str:
    """The name of a predicate or class in lower-case words, for `lexicon` to search."""
    return words_from_iri(iri).lower()


def class_name(iri: str, label: str) -> str:
    """What to call a class, given its label if it has one. A code that its IRI starts with is left out."""
    name = local_name(iri)
    if label:
        return _without_codes(label) if _CODE.match(name) else label
    return _CLASS_WORD_BREAK.sub(" ", _without_codes(name_from_iri(iri)))


def _without_codes(name: str) -> str:
    while code := _CODE.match(name):
        name = name[code.end() :]
    return name


def incoming_label(label: str, language: str) -> str:
    """A predicate read from its object's side: "author" becomes "author of", and "part of" "has part"."""
    if language.partition("-")[0] != "en" or not label.isascii():
        return f"← {label}"
    for pattern, wording in _INCOMING:
        if found := re.fullmatch(pattern, label):
            return found.expand(wording)
    return f"{label} of"


def readable_literal(term: str, language: str) -> str:
    """A literal as people write it: dates, durations and large numbers are spelled out."""
    text, tag, datatype = parse_literal(term)
    in_english = language.partition("-")[0] == "en"
    is_untyped = not tag and datatype in _TEXT_TYPES
    if (datatype in _DATE_TYPES or (is_untyped and _ISO_DATE.match(text))) and (date := _DATE.fullmatch(text)):
        return _readable_date(date, in_english)
    if in_english and (datatype.endswith("uration") or (is_untyped and text.startswith("PT"))):
        return _readable_duration(text)
    if datatype in _COUNT_TYPES and len(text) > 4 and text.isascii() and text.isdigit() and text[0] != "0":
        return f"{int(text):,}" if len(text) < 20 else text
    if datatype in _MEASURE_TYPES:
        return _readable_number(text)
    if datatype == _XSD + "boolean" and in_english:
        return _BOOLEANS.get(text, printable(text))
    if datatype.endswith("#wktLiteral") and (point := _POINT.fullmatch(text)):
        return _readable_point(float(point[1]), float(point[2]))
    if datatype in _MARKUP_TYPES:
        return without_markup(text)
    if datatype.startswith(_UNITS):
        return f"{_readable_number(text)} {words_from_iri(datatype)}"
    if datatype and unit_of(term):
        return readable_quantity(term, "")
    return printable(text).strip()


def readable_quantity(term: str, unit_label: str) -> str:
    """An amount with its unit, or nothing if the unit has no name. `unit_label` is that of a unit with an IRI."""
    unit = unit_of(term)
    name = printable(paths.note_text(unit)) or unit_label
    if not name and not any(map(str.isdigit, local_name(unit)[1:])):
        name = name_from_iri(unit)
    return f"{_readable_number(parse_literal(term).text)} {name}" if name else ""


def readable_span(start: str, end: str, language: str) -> str:
    """The time between two date literals. Whole years are given as years."""
    first, last = parse_literal(start).text, parse_literal(end).text
    if first[4:10] == "-01-01" and last[4:10] == "-12-31":
        first, last = first[:4].lstrip("0"), last[:4].lstrip("0")
    elif (
        first[4:10] == "-01-01"
        and last[4:].startswith("-01-01T00:00")
        and first[:4] < last[:4]
        and last[:4].isdecimal()
    ):
        first, last = first[:4].lstrip("0"), str(int(last[:4]) - 1)  # it ends as the next year begins
    else:
        first, last = (
            readable_literal(f'"{text.partition("T")[0]}"^^<{_XSD}date>', language) for text in (first, last)
        )
    return first if first == last else f"{first} – {last}"


def _readable_duration(text: str) -> str:
    duration = _DURATION.fullmatch(text)
    amounts = {unit: amount for unit, amount in duration.groupdict().items() if amount} if duration else {}
    parts = [
        f"{amount} {unit}" if amount == "1" else f"{amount} {unit}s"
        for unit, amount in amounts.items()
        if amount != "0"
    ]
    return " ".join(parts) or printable(text)


def _readable_number(text: str) -> str:
    try:
        number = float(text)
    except ValueError:
        return printable(text)
    if not math.isfinite(number):
        return printable(text)
    if number and not 1e-4 <= abs(number) < 1e15:
        return f"{number:.6g}"
    return f"{number:,.15g}" if abs(number) >= 10_000 else f"{number:.10g}"


def _readable_zone(zone: str) -> str:
    if zone in ("Z", "+00:00", "+0000"):
        return " UTC"
    return f" UTC{zone[:3]}:{zone[-2:]}" if zone else ""


def _readable_point(longitude: float, latitude: float) -> str:
    north_south, east_west = "N" if latitude >= 0 else "S", "E" if longitude >= 0 else "W"
    return f"{abs(latitude):.6g}° {north_south}, {abs(longitude):.6g}° {east_west}"


def _readable_date(date: re.Match[str], in_english: bool) -> str:
    sign, digits, month, day, clock, zone = date.groups()
    if clock == "00:00":
        clock = None
        # Wikidata writes a bare year as midnight UTC on the first of January.
        if (month, day, zone) == ("01", "01", "Z"):
            month = day = None
    time_of_day = f" {clock}{_readable_zone(zone or '')}" if clock else ""
    if not in_english or int(month or 1) not in range(1, 13):
        return sign.strip("+") + "-".join(filter(None, (digits, month, day))) + time_of_day
    number = int(digits[:18])
    is_bce = sign == "-" or not number
    # Wikibase, which writes every date with a time, counts 1 BCE as the year 0. DBpedia and most others have no year 0.
    if is_bce and (date[5] or not number):
        number += 1
    year = f"{number} BCE" if is_bce else str(number)
    parts = (day and day.lstrip("0"), month and _MONTHS[int(month) - 1], year)
    return " ".join(filter(None, parts)) + time_of_day
