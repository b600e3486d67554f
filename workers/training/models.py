"""The models that make up one version, and loading them from the database."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from models import storage
from models.eslda.model import Model
from models.graph.frequencies import Frequencies
from models.matching.reference import Reference
from models.topics.lda import TopicModel
from models.topics.neighbours import TopicVectors
from models.types.model import Typer
from workers.config.recipe import StoredRecipe
from workers.db.database import Database
from workers.errors import StoreError
from workers.training.store import versions
from workers.training.store.versions import Version

CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Models:
    """All that one version has learned. The names of the fields are stored: see `models.storage`."""

    eslda: Model = field(default_factory=Model)
    frequencies: Frequencies = field(default_factory=Frequencies)
    topics: TopicModel = field(default_factory=TopicModel)
    vectors: TopicVectors = field(default_factory=TopicVectors)
    typer: Typer = field(default_factory=Typer)
    reference: Reference = field(default_factory=Reference)

    def to_chunks(self) -> Iterator[tuple[str, int, bytes]]:
        """Yield the name, position and content of each row to store."""
        for name, packed in storage.encode(self):
            for position, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                yield name, position, packed[start : start + CHUNK_BYTES]


def load_models(database: Database, version: Version) -> Models | None:
    """Read a version's models, or return None if newer versions have just pushed it out."""
    parts = database.read(versions.read_parts, version.id)
    if not parts and database.read(versions.newest) != version:
        return None
    try:
        return storage.decode(Models(), parts)
    except storage.UnreadableModel as error:
        message = f"model version {version.id} cannot be read: {error}; `kgbrief recompute --refit` fits a new one"
        raise StoreError(message) from error


class ModelCache:
    """Keeps the newest version's models in memory."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._loaded: tuple[Version, Models] | None = None

    def current(self, recipe: StoredRecipe) -> tuple[Version, Models] | None:
        """Return the newest version and its models, or None while there is none for `recipe`."""
        version = self._database.read(versions.newest)
        if version is None or version.fingerprint != recipe.fingerprint():
            return None
        if self._loaded is None or self._loaded[0].id != version.id:
            models = load_models(self._database, version)
            self._loaded = None if models is None else (version, models)
        return self._loaded
