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
MAX_TYPES = 100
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


def _selected(asked: Asked, labels: dict[str, str]) -> set[str] | None:
    """Those of these classes that `types` names, or None if it names none."""
    wanted = {each.strip() for each in asked.types.split(",")} - {""}
    if len(wanted) > MAX_TYPES:
        raise InputError(f"`types` may name at most {MAX_TYPES} classes")
    named = {
        iri for iri in labels for each in wanted if means(each, iri, labels[iri]) or each.lower() == _short(iri).lower()
    }
    return named if wanted else None


def _passes(asked: Asked, classes: set[str] | None, resource: Resource) -> bool:
    is_selected = classes is None or classes.isdisjoint(resource.types) == (asked.policy == "blacklist")
    return is_selected and resource.score >= asked.confidence and resource.entry.in_links >= asked.support


def _mentions(catalogue: Catalogue, asked: Asked) -> list[tuple[Link, list[Resource]]]:
    """Each with the candidates that pass the filters, the best first."""
    with catalogue.current():
        links = catalogue.link(asked.text)
        profiles = catalogue.profiles({entry.iri for each in links for entry, _ in each.candidates})
        classes = _selected(asked, catalogue.labels({iri for each in profiles.values() for iri in each.types}))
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
        mentions.append((link, [each for each in resources if _passes(asked, classes, each)]))
    return mentions


def _as_in_xml(name: str, items: list[Record]) -> dict[str, Any]:
    """Absent for none, an object for one, and an array for more."""
    return {name: items if len(items) > 1 else items[0]} if items else {}


def _surface_form(asked: Asked, link: Link) -> Record:
    return {"@name": asked.text[slice(*link.span)], "@offset": str(link.span[0])}


@get_and_post(router, "/annotate", Asked)
def annotate(fields: Fields, catalogue: TheCatalogue) -> Record:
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
def candidates(fields: Fields, catalogue: TheCatalogue) -> Record:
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
def spot(fields: Fields, catalogue: TheCatalogue) -> Record:
    """The mentions, linked or not."""
    asked = _parse(fields)
    with catalogue.current():
        forms = [_surface_form(asked, link) for link in catalogue.link(asked.text)]
    return {"annotation": {"@text": asked.text} | _as_in_xml("surfaceForm", forms)}
