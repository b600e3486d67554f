"""The Reconciliation API 0.2, which OpenRefine speaks. Identifiers are whole IRIs."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter

from models.graph.terms import key_of, local_name, parse_literal
from models.graph.vocabulary import expand
from models.text.words import search_words
from workers.linking.catalogue import Catalogue, EntityDetails
from workers.linking.reconciliation import ANYTHING, Candidate, Cell, predicates_meant, reconcile, refers_to
from workers.service.dependencies import (
    ContextParam,
    Count,
    ExclusiveCatalogue,
    ExplorerParam,
    FormFields,
    Name,
    Record,
    get_and_post,
)
from workers.service.guard import POLICY
from workers.service.pages.entity import entity_page
from workers.service.rendering import render

BATCH_SIZE = 100
MAX_BATCH_SIZE = 1000
DEFAULT_LIMIT = 5
MAX_CELLS = 50_000
SUGGESTIONS = 20
TITLES_CONSIDERED = 300
IRIS = "urn:ietf:rfc:3987"
_WHOLE_NUMBER = re.compile(r"(?i:integer|int|long|short|byte)$")
_NAME = TypeAdapter(Name)
_BEFORE_IRI, _AFTER_IRI = "iri=", "&end"
router = APIRouter(prefix="/reconcile")


def _as_list(value: object) -> list[object]:
    """An empty cell comes as null or as an empty string."""
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None and str(item).strip()]


def _as_text(value: object) -> object:
    """A property's value is a string, number, boolean, or an entity with an id."""
    if isinstance(value, dict):
        return value.get("id")
    return str(value).lower().removesuffix(".0") if isinstance(value, int | float) else value


Value = Annotated[Name, BeforeValidator(_as_text)]
Values = Annotated[list[Value], Field(max_length=100), BeforeValidator(_as_list)]


class Property(BaseModel):
    pid: Name
    v: Values = []


class CellQuery(BaseModel):
    query: Value | None = None
    type: Values = []
    properties: list[Property] = Field([], max_length=100)
    limit: Count | None = None

    def to_cell(self) -> Cell:
        properties: dict[str, list[str]] = {}
        for given in self.properties:
            properties.setdefault(given.pid, []).extend(given.v)
        return Cell((self.query or "").strip(), self.type, properties)


class Extension(BaseModel):
    ids: list[Name] = Field(max_length=10_000)
    properties: list[Annotated[Value, Field(min_length=1, max_length=500)]] = Field(max_length=100)


class Parameters(BaseModel):
    queries: str = Field("", examples=['{"q0": {"query": "Marie Curie"}}'])
    extend: str = Field("", examples=['{"ids": ["dbr:Marie_Curie"], "properties": [{"id": "dbo:birthDate"}]}'])


_QUERIES = TypeAdapter(dict[str, CellQuery])


@get_and_post(router, "", Parameters)
def answer(request: Request, context: ContextParam, fields: FormFields, catalogue: ExclusiveCatalogue) -> Record:
    """Candidates for `queries`, values for `extend`, or with neither the manifest."""
    parameters = Parameters.model_validate(fields)
    if parameters.queries:
        return _candidates(catalogue, _QUERIES.validate_json(parameters.queries))
    if parameters.extend:
        return _extended(catalogue, Extension.model_validate_json(parameters.extend))
    secure = request.base_url.replace(scheme="https")  # behind a proxy, only the operator knows
    return _manifest(str(secure if f"https://{secure.netloc}" in context.settings.allow_origin else request.base_url))


def _manifest(root: str) -> Record:
    def service(path: str) -> Record:
        return {"service_url": f"{root}reconcile", "service_path": path}

    query = _BEFORE_IRI + "{{id}}" + _AFTER_IRI
    return {
        "versions": ["0.2"],
        "name": "kgbrief",
        "identifierSpace": IRIS,
        "schemaSpace": IRIS,
        "defaultTypes": [{"id": ANYTHING, "name": "Thing"}],
        "batchSize": BATCH_SIZE,
        "view": {"url": f"{root}reconcile/view?{query}"},
        "preview": {"url": f"{root}reconcile/preview?{query}", "width": 440, "height": 240},
        "suggest": {kind: service(f"/suggest/{kind}") for kind in ("entity", "type", "property")},
        "extend": {"propose_properties": service("/properties")},
    }


def _named(labels: Mapping[str, str]) -> list[Record]:
    return [{"id": iri, "name": name} for iri, name in labels.items()]


def _described(catalogue: Catalogue, entity: EntityDetails, types_as: str) -> Record:
    types = _named(catalogue.labels(entity.types or [ANYTHING]))
    return {"id": entity.uri, "name": entity.label, "description": entity.abstract[:300], types_as: types}


def _candidates(catalogue: Catalogue, queries: dict[str, CellQuery]) -> Record:
    if len(queries) > MAX_BATCH_SIZE:
        raise HTTPException(413, f"send at most {MAX_BATCH_SIZE:,} queries at a time")
    with catalogue.current():
        found = reconcile(catalogue, [query.to_cell() for query in queries.values()])
        return {
            name: {
                "result": [_scored(catalogue, candidate) for candidate in candidates[: query.limit or DEFAULT_LIMIT]]
            }
            for (name, query), candidates in zip(queries.items(), found, strict=True)
        }


def _scored(catalogue: Catalogue, candidate: Candidate) -> Record:
    return _described(catalogue, candidate.entity, "type") | {
        "score": round(100 * candidate.probability, 2),
        "match": candidate.is_sure,
        "features": [{"id": "chance", "value": candidate.probability}],
    }


def _extended(catalogue: Catalogue, extension: Extension) -> Record:
    if len(extension.ids) * len(extension.properties) > MAX_CELLS:
        raise HTTPException(413, f"ask for at most {MAX_CELLS:,} cells at a time")
    with catalogue.current():
        iris = {typed: catalogue.identify(typed) for typed in extension.ids}
        details = catalogue.details(iris.values())
        predicates = {name for entity in details.values() for name in entity.outgoing}
        meant = {typed: predicates_meant(catalogue, typed, predicates) for typed in extension.properties}
        names = catalogue.predicate_labels(predicates)
        rows: dict[str, Record] = {}
        for typed_id, iri in iris.items():
            outgoing = details[iri].outgoing if iri in details else {}
            rows[typed_id] = {}
            for typed, its_predicates in meant.items():
                terms = [term for predicate in its_predicates for term in outgoing.get(predicate, ())]
                rows[typed_id][typed] = [_cell(term, label) for term, label in catalogue.labels(terms).items()]
    meta = {typed: names.get(meant[typed][0], typed) if meant[typed] else typed for typed in extension.properties}
    return {"meta": _named(meta), "rows": rows}


def _cell(term: str, label: str) -> Record:
    if term[0] != '"':
        return {"id": term, "name": label}
    text, _, datatype = parse_literal(term)
    with suppress(ValueError, OverflowError):  # a literal that does not suit its datatype stays text
        if _WHOLE_NUMBER.search(datatype) and abs(int(text)) < 2**63:
            return {"int": int(text)}
        if local_name(datatype) in ("double", "float", "decimal") and math.isfinite(float(text)):
            return {"float": float(text)}
        if local_name(datatype) in ("date", "dateTime"):
            moment = datetime.fromisoformat(text)
            return {"date": (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()}
    return {"str": text}


@router.get("/suggest/entity")
def suggest_entities(catalogue: ExclusiveCatalogue, prefix: Name = "", cursor: Count = 0) -> Record:
    with catalogue.current():
        named = catalogue.named(prefix)
        found = catalogue.entries([key_of(catalogue.identify(prefix))])
        found += [option.entry for option in named if option.is_exact]
        found += catalogue.beginning_with(prefix, TITLES_CONSIDERED)
        if len(found) < cursor + SUGGESTIONS and search_words(prefix):
            found += catalogue.containing(prefix, TITLES_CONSIDERED)
        found += [option.entry for option in named]
        uris = list(dict.fromkeys(entry.iri for entry in found))[cursor : cursor + SUGGESTIONS]
        details = catalogue.details(uris)
        return {"result": [_described(catalogue, details[uri], "notable") for uri in uris if uri in details]}


def _suggested(labels: Mapping[str, str], prefix: str, cursor: int) -> Record:
    """An IRI stands for itself, since the sample may have missed it."""
    start = " " + search_words(prefix)
    found = {iri: name for iri, name in labels.items() if start in f" {search_words(f'{name} {local_name(iri)}')}"}
    if "://" in (iri := expand(prefix)):
        found = {iri: labels.get(iri) or local_name(iri)}
    return {"result": _named(found)[cursor : cursor + SUGGESTIONS]}


def _by_count(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda iri: (-counts[iri], iri))


@router.get("/suggest/type")
def suggest_types(catalogue: ExclusiveCatalogue, prefix: Name = "", cursor: Count = 0) -> Record:
    with catalogue.current():
        return _suggested(catalogue.labels(_by_count(catalogue.usage().classes)), prefix, cursor)


@router.get("/suggest/property")
def suggest_properties(catalogue: ExclusiveCatalogue, prefix: Name = "", cursor: Count = 0) -> Record:
    with catalogue.current():
        return _suggested(catalogue.predicate_labels(_by_count(catalogue.usage().predicates[None])), prefix, cursor)


@router.get("/properties")
def propose_properties(
    catalogue: ExclusiveCatalogue, of_class: Annotated[Name, Query(alias="type")] = "", limit: Count = 30
) -> Record:
    """The predicates that entities of a class have most often."""
    with catalogue.current():
        usage = catalogue.usage()
        classes = catalogue.labels(_by_count(usage.classes))
        meant = next((iri for iri, name in classes.items() if refers_to(of_class, iri, name) and iri != ANYTHING), None)
        labels = catalogue.predicate_labels(_by_count(usage.predicates[meant]))
    return {"type": of_class, "properties": _named(labels)[:limit]}


async def _identifier(request: Request, escaped: Annotated[Name, Query(alias="id")] = "") -> str | None:
    """The IRI in an address, or None if the browser has kept a part of it back.

    The specification has clients escape the IRI, but OpenRefine leaves `&`, `+` and `#` as they are. So the IRI is
    all that stands between two marks, and the second is missing if a `#` has made a fragment of the rest.
    """
    query = request.scope["query_string"].decode("latin-1")
    if not query.startswith(_BEFORE_IRI):
        return escaped
    iri = unquote(query.removeprefix(_BEFORE_IRI).removesuffix(_AFTER_IRI))
    return _NAME.validate_python(iri) if query.endswith(_AFTER_IRI) else None


Identifier = Annotated[str | None, Depends(_identifier)]


def _ask_again(framers: str) -> HTMLResponse:
    """A page whose script asks for the same address with its fragment escaped."""
    page = render("fragment.html")
    page.headers["Content-Security-Policy"] = f"script-src 'self'; {POLICY}{framers}"
    return page


@router.get("/view", response_class=HTMLResponse)
def view(explorer: ExplorerParam, uri: Identifier) -> HTMLResponse:
    """An entity's page, for a link in OpenRefine."""
    return _ask_again("'none'") if uri is None else entity_page(explorer, uri)


@router.get("/preview", response_class=HTMLResponse)
def preview(context: ContextParam, catalogue: ExclusiveCatalogue, uri: Identifier) -> HTMLResponse:
    """An entity's summary, for a frame in OpenRefine."""
    framers = " ".join(["http://localhost:*", "http://127.0.0.1:*", *context.settings.allow_origin])
    if uri is None:
        return _ask_again(framers)
    card = catalogue.card(uri)
    page = render("preview.html", 200 if card else 404, card=card)
    page.headers["Content-Security-Policy"] = POLICY + framers
    return page
