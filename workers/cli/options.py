"""Options that several commands share, each declared once. Those in groups become settings."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from models import linking, summaries, types


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


FormatOption = Annotated[Format, Option("--format", case_sensitive=False, help="How to print the data.")]
Uris = Annotated[list[str] | None, Argument(metavar="[URI]...", show_default=False)]
InputFiles = Annotated[
    list[Path] | None,
    Option("--input", "-i", metavar="FILE", help="URIs as text, CSV, TSV or JSON Lines; - is standard input."),
]
Column = Annotated[str | None, Option(metavar="NAME", help="The column or field that holds the URIs.")]
Concurrency = Annotated[int | None, Option(min=1, metavar="N", help="Worker processes. Default: one for each core.")]
Names = Annotated[Path | None, Option(metavar="FILE", help="More names for linking: a table of name, IRI and weight.")]
NoWait = Annotated[bool, Option("--no-wait", help="Only queue the jobs.")]


def _text(metavar: str, explanation: str, *names: str, repeats: bool = False) -> Any:
    """Declare an option as text. `Settings` checks it, so that it gets the same message as a variable would."""
    kind = list[str] if repeats else str
    return Annotated[kind | None, Option(*names, metavar=metavar, help=explanation, show_default=False)]


def _method(names: Any, *others: str) -> Any:
    default, *rest, last = get_args(names) + others
    return _text("M", f"{', '.join([f'{default} (default)', *rest])} or {last}.")


Group = dict[str, Any]
"""Options by the name of the setting that each gives."""
STORE: Group = {
    "db": _text("PATH|URL", "A SQLite file or a PostgreSQL URL. Default: kgbrief.db."),
    "broker": _text("URL", "A Celery broker, such as redis://localhost. Default: none, work here."),
}
STRICT: Group = {
    "strict": Annotated[bool | None, Option("--strict", help="Stop at a bad line.", show_default=False)],
    "encoding": _text("NAME", "The encoding of the files named, such as windows-1252. Default: utf-8."),
}
CONTEXTS: Group = {"context": _text("URL=FILE", "A local copy of a JSON-LD context. Repeatable.", repeats=True)}
SHRINKING: Group = {
    "allow_shrink": Annotated[
        bool | None,
        Option("--allow-shrink", help="Accept a load or refresh that removes most of a source.", show_default=False),
    ]
}
SOURCES: Group = (
    {
        "source": _text(
            "S", "RDF files, tables, a SPARQL endpoint's URL, dbpedia or wikidata. Repeatable.", repeats=True
        ),
        "reference": _text("FILE", "RDF files or tables of the knowledge base to link to. Repeatable.", repeats=True),
    }
    | STRICT
    | CONTEXTS
)
RECIPE: Group = {
    "k": _text("N", "Facts in a summary. Default: 5.", "-k", "--k"),
    "summarizer": _method(summaries.Method, "none"),
    "standalone": Annotated[
        bool | None,
        Option(
            "--standalone/--no-standalone",
            help="Summaries stand with no heading, so name and type may be facts. Default: no.",
            show_default=False,
        ),
    ],
    "typer": _method(types.Method, "none"),
    "classifier": _text("M", "For the miao typer: forest (default), bayes or svm."),
    "min_confidence": _text("P", "The least confidence for a predicted type. Default: 0.7."),
    "topics": _text("N", "How many topics. Default: 100, once something needs them."),
    "bag": _text(
        "LIST", "Words for topics, besides objects: predicates,subjects (default), keywords, wordnet, out, in."
    ),
    "augment": _text("M", "ES-LDA's augmentation: repeat (default), categories or none."),
    "inference": _text("M", "ES-LDA's inference: cvb0 (default) or gibbs."),
    "language": _text("TAG", "The language of labels. Default: en."),
}
FETCHING: Group = {
    "allow_host": _text("HOST[:PORT]", "A private host that may be contacted. Repeatable.", repeats=True),
    "rate_limit": _text("N", "Requests a second for each host, across workers."),
    "refresh_after": _text("SECONDS", "Fetch entities again once they are this old."),
}
LINKING: Group = {"linker": _method(linking.Method)}
SERVING: Group = {
    "allow_origin": _text(
        "URL", "A site whose pages may call the service, or its own public URL. Repeatable.", repeats=True
    )
}
WAITING: Group = {"max_wait": _text("SECONDS", "Give up once nothing has moved for this long. Default: 60.")}
TEXT_LANGUAGE: Group = {"language": _text("TAG", "The language of the text. Default: detected.")}
PIPELINE: Group = SOURCES | SHRINKING | RECIPE | FETCHING
