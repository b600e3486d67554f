"""WordNet, read from a folder that the user supplies."""

import functools
import io
import warnings
from pathlib import Path
from typing import Any

HOW_TO_GET = (
    "install kgbrief with its `wordnet` extra, and set KGBRIEF_WORDNET to a folder of WordNet's database files "
    "(Debian's wordnet-base and wordnet-sense-index put one in /usr/share/wordnet)"
)


class WordNetMissing(Exception):
    """A method needs WordNet, and the folder or the `wordnet` extra is not there."""

    def __init__(self) -> None:
        super().__init__(f"this needs WordNet: {HOW_TO_GET}")


@functools.cache
def open_wordnet(folder: Path | None) -> Any:
    """Return NLTK's reader for the WordNet in this folder."""
    if folder is None or not (folder / "data.noun").is_file():
        raise WordNetMissing
    try:
        import nltk
        from nltk.corpus.reader.wordnet import WordNetCorpusReader
    except ImportError as error:
        raise WordNetMissing from error

    class Reader(WordNetCorpusReader):  # type: ignore[misc]
        def open(self, file: str) -> Any:
            # Debian leaves this file out, and nothing here asks for the names in it.
            if file == "lexnames":
                return io.StringIO("".join(f"{number} file{number} 0\n" for number in range(45)))
            return super().open(file)

        def map_wn(self, version: str = "") -> None:
            """Do nothing, where NLTK would look for a download."""

    nltk.data.path.append(str(folder.resolve()))
    with warnings.catch_warnings(action="ignore"):  # that other languages are not available
        return Reader(str(folder.resolve()), None)
