"""The settings that shape results. They live in the database, so that all workers agree."""

from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from models.graph.reading import Reading
from models.graph.vocabulary import Role, Vocabulary

Language = Annotated[
    str,
    Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$"),
    AfterValidator(lambda tag: tag.lower().replace("_", "-")),
]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    k: int = Field(5, ge=1, le=1000)
    summarizer: Literal["ranked", "es-lda", "none"] = "ranked"
    typer: Literal["none"] = "none"
    augment: Literal["repeat", "categories", "none"] = "repeat"
    inference: Literal["cvb0", "gibbs"] = "cvb0"
    language: Language = "en"
    vocabulary: dict[Role, list[str]] = {}


class Preference(BaseModel):
    action: Literal["pin", "exclude"]
    predicate: str
    of_class: str | None = None


class StoredRecipe(Recipe):
    preferences: list[Preference] = []
    summarizer_checksum: int | None = None
    """Of the weights that the user has trained."""
    # Counting up is how `recompute` outdates every result, and `--refit` every model.
    recomputes: int = 0
    refits: int = 0

    def reading(self) -> Reading:
        return Reading(Vocabulary(self.vocabulary), self.language)

    def fingerprint(self) -> str:
        """A model serves only recipes with the fingerprint that it was learned under."""
        shaping = self.model_dump(mode="json", include={"augment", "inference", "vocabulary", "refits"})
        return orjson.dumps(shaping, option=orjson.OPT_SORT_KEYS).decode()
