"""The models of one version, and their stored form: NumPy arrays and JSON, never pickle."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from models import storage
from models.eslda.model import Model
from models.graph.frequencies import Frequencies
from models.matching.reference import Reference
from models.topics.lda import TopicModel
from models.topics.neighbours import TopicVectors
from models.types.model import Typer

CHUNK_BYTES = 4 << 20


@dataclass(frozen=True)
class Learned:
    """Dataclasses, down to arrays and JSON values."""

    eslda: Model = field(default_factory=Model)
    frequencies: Frequencies = field(default_factory=Frequencies)
    topics: TopicModel = field(default_factory=TopicModel)
    vectors: TopicVectors = field(default_factory=TopicVectors)
    typer: Typer = field(default_factory=Typer)
    reference: Reference = field(default_factory=Reference)

    def to_chunks(self) -> Iterator[tuple[str, int, bytes]]:
        for name, packed in storage.encode(self):
            for position, start in enumerate(range(0, len(packed), CHUNK_BYTES)):
                yield name, position, packed[start : start + CHUNK_BYTES]

    @classmethod
    def from_chunks(cls, chunks: Mapping[str, bytes]) -> "Learned":
        return storage.decode(cls(), chunks)
