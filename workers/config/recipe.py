"""The recipe: the settings that shape results. It is stored in the database, so that all workers agree."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_settings import NoDecode

from models import summaries, types
from models.graph.profile import GraphProfile
from models.graph.vocabulary import Setting, Vocabulary

DEFAULT_TOPICS = 100
_SHAPE_MODELS = {"augment", "inference", "vocabulary", "refits", "typer", "classifier", "topics", "bag", "language"}


def _language_tag(tag: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*", tag):
        raise ValueError(f"{tag[:40]!r} is not a language tag such as en or pt-BR")
    return tag.lower().replace("_", "-")


def _bag_parts(value: object) -> object:
    """Every bag has the objects, so naming them adds nothing."""
    names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
    return [name for name in names if name != "objects"] if isinstance(names, list) else names


class Recipe(BaseModel):
    """The part of the recipe that users name as settings. docs/settings.md explains each."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    k: int = Field(5, ge=1, le=1000)
    summarizer: Literal[summaries.Method, "none"] = "ranked"
    standalone: bool = False
    typer: Literal[types.Method, "none"] = "linear"
    classifier: types.Classifier = "forest"
    min_confidence: float = Field(0.7, ge=0, le=1)
    topics: int = Field(0, ge=0, le=2000)
    bag: Annotated[
        list[Literal["predicates", "subjects", "keywords", "wordnet", "out", "in"]],
        NoDecode,
        BeforeValidator(_bag_parts),
    ] = ["predicates", "subjects"]
    augment: Literal["repeat", "categories", "none"] = "repeat"
    inference: Literal["cvb0", "gibbs"] = "cvb0"
    language: Annotated[str, AfterValidator(_language_tag)] = "en"
    vocabulary: dict[Setting, list[str]] = {}

    @property
    def topic_count(self) -> int:
        """How many topics to fit, which is 0 while nothing needs a topic model."""
        return self.topics or (DEFAULT_TOPICS if self.typer == "topics" else 0)

    def differences(self, values: Mapping[str, object]) -> list[str]:
        """Return the names of those of these settings that have another value here."""
        return [name for name, value in values.items() if getattr(self, name) != value]

    def describe(self, name: str) -> str:
        """Write one setting's value for a message."""
        value = getattr(self, name)
        if isinstance(value, dict):
            return orjson.dumps(self.model_dump(mode="json")[name]).decode()
        return ",".join(value) if isinstance(value, list) else str(value)


class Preference(BaseModel):
    """A predicate to put first in summaries or to leave out, for all entities or for one class."""

    action: Literal["pin", "exclude"]
    predicate: str
    of_class: str | None = None


class StoredRecipe(Recipe):
    """The whole recipe, as the database holds it."""

    preferences: list[Preference] = []
    summarizer_checksum: int | None = None
    """Of the weights that the user has trained."""
    # Counting up is how `recompute` outdates every result, and `--refit` every model.
    recomputes: int = 0
    refits: int = 0

    def profile(self) -> GraphProfile:
        return GraphProfile(Vocabulary(self.vocabulary), self.language)

    def outcome(self) -> str:
        """Return all that a stored result depends on, besides the description and the model's version."""
        return self.model_dump_json(exclude={"refits"} if self.typer == "topics" else {"refits", "topics", "bag"})

    def fingerprint(self) -> str:
        """Return all that a model depends on. It serves only recipes with the fingerprint that it was learned under."""
        shaping = self.model_dump(mode="json", include=_SHAPE_MODELS)
        return orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS).decode()

    def builds_on(self, fingerprint: str) -> bool:
        """Whether a model with that fingerprint serves this recipe, or would with other topics."""
        earlier = orjson.loads(fingerprint) | {"topics": self.topics, "bag": self.bag}
        return bool(earlier == orjson.loads(self.fingerprint()))
