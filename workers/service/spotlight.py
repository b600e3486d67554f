"""DBpedia Spotlight's REST protocol, in JSON. As there, every value is a string."""

from typing import Any, Literal, NamedTuple

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api_client.iris import DBPEDIA
from models.graph.vocabulary import PREFIXES
from models.linking.decisions import Link
from models.linking.entries import Entry
from workers.errors import InputError
from workers.operations.catalogue import Catalogue
from workers.operations.reconciling import means
from workers.service.asking import Fields, TheCatalogue, get_and_post
from workers.store.reports import Record

_NAMESPACES = {
    "DBpedia:": PREFIXES["dbo"],
    "Schema:": PREFIXES["schema"],
    "Wikidata:": PREFIXES["wd"],
    "FOAF:": PREFIXES["foaf"],
}
router = APIRouter(prefix="/rest")


class Asked(BaseModel):
    text: str = ""
    confidence: float = Field(0.5, ge=0, le=1)
    support: int = 0
    types: str = Field("", max_length=10_000)
    policy: Literal["whitelist", "blacklist"] = "whitelist"


class Resource(NamedTuple):
    entry: Entry
    score: float
    next_ratio: float
    """The next candidate's score, as a share of its own."""
    types: list[str]


def _parse(fields: dict[str, str]) -> Asked:
    for name in fields.keys() & {"url", "sparql"}:
        raise InputError(f"`{name}` is not supported; send the `text`, and filter with `types`")
    if "text" not in fields:
        raise InputError("no `text` was given")
    return Asked.model_validate(fields)


def _short(iri: str) -> str:
    return next((name + iri[len(start) :] for name, start in _NAMESPACES.items() if iri.startswith(start)), iri)


def _passes(asked: Asked, resource: Resource) -> bool:
    wanted = [each.strip() for each in asked.types.split(",") if each.strip()]
    has_type = any(each.lower() == _short(iri).lower() or means(each, iri) for each in wanted for iri in resource.types)
    is_selected = not wanted or has_type == (asked.policy == "whitelist")
    return is_selected and resource.score >= asked.confidence and resource.entry.in_links >= asked.support


def _mentions(catalogue: Catalogue, asked: Asked) -> list[tuple[Link, list[Resource]]]:
    """Each with the candidates that pass the filters, the best first."""
    with catalogue.current():
        links = catalogue.link(asked.text)
        profiles = catalogue.profiles({entry.iri for each in links for entry, _ in each.candidates})
    mentions = []
    for link in links:
        scores = [score for _, score in link.candidates]
        resources = [
            Resource(
                entry,
                link.confidence if entry is link.entry else min(max(score, 0.0), link.confidence),
                following / score if score > 0 else 0.0,
                profiles[entry.iri].types if entry.iri in profiles else [],
            )
            for (entry, score), following in zip(link.candidates, [*scores[1:], 0.0], strict=False)
        ]
        mentions.append((link, [each for each in resources if _passes(asked, each)]))
    return mentions


def _as_in_xml(name: str, items: list[Record]) -> dict[str, Any]:
    """Absent for none, an object for one, and an array for more."""
    return {name: items if len(items) > 1 else items[0]} if items else {}


def _surface_form(asked: Asked, link: Link) -> Record:
    return {"@name": asked.text[slice(*link.span)], "@offset": str(link.span[0])}


@get_and_post(router, "/annotate", Asked)
def annotate(catalogue: TheCatalogue, fields: Fields) -> Record:
    """The entity of each mention that has one."""
    asked = _parse(fields)
    resources = [
        {
            "@URI": best.entry.iri,
            "@support": str(best.entry.in_links),
            "@types": ",".join(map(_short, best.types)),
            "@surfaceForm": asked.text[slice(*link.span)],
            "@offset": str(link.span[0]),
            "@similarityScore": str(best.score),
            "@percentageOfSecondRank": str(best.next_ratio),
        }
        for link, passed in _mentions(catalogue, asked)
        for best in passed[:1]
        if best.entry is link.entry
    ]
    echo = {f"@{name}": str(value) for name, value in asked} | {"@sparql": ""}
    return echo | ({"Resources": resources} if resources else {})


@get_and_post(router, "/candidates", Asked)
def candidates(catalogue: TheCatalogue, fields: Fields) -> Record:
    """The candidates of each mention that has any."""
    asked, forms = _parse(fields), []
    for link, passed in _mentions(catalogue, asked):
        support = sum(entry.in_links + 1 for entry, _ in link.candidates)
        resources = [
            {
                "@label": each.entry.title,
                "@uri": each.entry.iri.removeprefix(DBPEDIA),
                "@contextualScore": str(each.score),
                "@percentageOfSecondRank": str(each.next_ratio),
                "@support": str(each.entry.in_links),
                "@priorScore": str((each.entry.in_links + 1) / support),
                "@finalScore": str(each.score),
                "@types": ", ".join(map(_short, each.types)),
            }
            for each in passed
        ]
        if resources:
            forms.append(_surface_form(asked, link) | _as_in_xml("resource", resources))
    return {"annotation": {"@text": asked.text} | _as_in_xml("surfaceForm", forms)}


@get_and_post(router, "/spot", Asked)
def spot(catalogue: TheCatalogue, fields: Fields) -> Record:
    """The mentions, linked or not."""
    asked = _parse(fields)
    with catalogue.current():
        forms = [_surface_form(asked, link) for link in catalogue.link(asked.text)]
    return {"annotation": {"@text": asked.text} | _as_in_xml("surfaceForm", forms)}
