"""DBpedia Spotlight's REST protocol, in JSON. As there, every value is a string."""

from typing import Any, Literal, NamedTuple

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api_client.iris import DBPEDIA
from models.graph.vocabulary import PREFIXES
from models.linking.entries import Entry
from models.linking.links import Link
from workers.errors import InputError
from workers.linking.catalogue import Catalogue
from workers.linking.reconciliation import refers_to
from workers.service.dependencies import ExclusiveCatalogue, FormFields, Record, get_and_post

_NAMESPACES = {
    "DBpedia:": PREFIXES["dbo"],
    "Schema:": PREFIXES["schema"],
    "Wikidata:": PREFIXES["wd"],
    "FOAF:": PREFIXES["foaf"],
}
MAX_TYPES = 100
router = APIRouter(prefix="/rest")


class Parameters(BaseModel):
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


def _parse(fields: dict[str, str]) -> Parameters:
    for name in fields.keys() & {"url", "sparql"}:
        raise InputError(f"`{name}` is not supported; send the `text`, and filter with `types`")
    if "text" not in fields:
        raise InputError("no `text` was given")
    return Parameters.model_validate(fields)


def _short(iri: str) -> str:
    return next((name + iri[len(start) :] for name, start in _NAMESPACES.items() if iri.startswith(start)), iri)


def _selected(parameters: Parameters, labels: dict[str, str]) -> set[str] | None:
    """Those of these classes that `types` names, or None if it names none."""
    wanted = {name.strip() for name in parameters.types.split(",")} - {""}
    if len(wanted) > MAX_TYPES:
        raise InputError(f"`types` may name at most {MAX_TYPES} classes")
    named = {
        iri
        for iri in labels
        for name in wanted
        if refers_to(name, iri, labels[iri]) or name.lower() == _short(iri).lower()
    }
    return named if wanted else None


def _passes(parameters: Parameters, classes: set[str] | None, resource: Resource) -> bool:
    is_selected = classes is None or classes.isdisjoint(resource.types) == (parameters.policy == "blacklist")
    return is_selected and resource.score >= parameters.confidence and resource.entry.in_links >= parameters.support


def _mentions(catalogue: Catalogue, parameters: Parameters) -> list[tuple[Link, list[Resource]]]:
    """Each with the candidates that pass the filters, the best first."""
    with catalogue.current():
        links = catalogue.link(parameters.text)
        details = catalogue.details({entry.iri for link in links for entry, _ in link.candidates})
        classes = _selected(parameters, catalogue.labels({iri for entity in details.values() for iri in entity.types}))
    mentions = []
    for link in links:
        scores = [score for _, score in link.candidates]
        resources = [
            Resource(
                entry,
                link.confidence if entry is link.entry else min(max(score, 0.0), link.confidence),
                following / score if score > 0 else 0.0,
                details[entry.iri].types if entry.iri in details else [],
            )
            for (entry, score), following in zip(link.candidates, [*scores[1:], 0.0], strict=False)
        ]
        mentions.append((link, [resource for resource in resources if _passes(parameters, classes, resource)]))
    return mentions


def _as_in_xml(name: str, items: list[Record]) -> dict[str, Any]:
    """Absent for none, an object for one, and an array for more."""
    return {name: items if len(items) > 1 else items[0]} if items else {}


def _surface_form(parameters: Parameters, link: Link) -> Record:
    return {"@name": parameters.text[slice(*link.span)], "@offset": str(link.span[0])}


@get_and_post(router, "/annotate", Parameters)
def annotate(fields: FormFields, catalogue: ExclusiveCatalogue) -> Record:
    """The entity of each mention that has one."""
    parameters = _parse(fields)
    resources = [
        {
            "@URI": best.entry.iri,
            "@support": str(best.entry.in_links),
            "@types": ",".join(map(_short, best.types)),
            "@surfaceForm": parameters.text[slice(*link.span)],
            "@offset": str(link.span[0]),
            "@similarityScore": str(best.score),
            "@percentageOfSecondRank": str(best.next_ratio),
        }
        for link, passed in _mentions(catalogue, parameters)
        for best in passed[:1]
        if best.entry is link.entry
    ]
    echo = {f"@{name}": str(value) for name, value in parameters} | {"@sparql": ""}
    return echo | ({"Resources": resources} if resources else {})


@get_and_post(router, "/candidates", Parameters)
def candidates(fields: FormFields, catalogue: ExclusiveCatalogue) -> Record:
    """The candidates of each mention that has any."""
    parameters, forms = _parse(fields), []
    for link, passed in _mentions(catalogue, parameters):
        support = sum(entry.in_links + 1 for entry, _ in link.candidates)
        resources = [
            {
                "@label": resource.entry.title,
                "@uri": resource.entry.iri.removeprefix(DBPEDIA),
                "@contextualScore": str(resource.score),
                "@percentageOfSecondRank": str(resource.next_ratio),
                "@support": str(resource.entry.in_links),
                "@priorScore": str((resource.entry.in_links + 1) / support),
                "@finalScore": str(resource.score),
                "@types": ", ".join(map(_short, resource.types)),
            }
            for resource in passed
        ]
        if resources:
            forms.append(_surface_form(parameters, link) | _as_in_xml("resource", resources))
    return {"annotation": {"@text": parameters.text} | _as_in_xml("surfaceForm", forms)}


@get_and_post(router, "/spot", Parameters)
def spot(fields: FormFields, catalogue: ExclusiveCatalogue) -> Record:
    """The mentions, linked or not."""
    parameters = _parse(fields)
    with catalogue.current():
        forms = [_surface_form(parameters, link) for link in catalogue.link(parameters.text)]
    return {"annotation": {"@text": parameters.text} | _as_in_xml("surfaceForm", forms)}
