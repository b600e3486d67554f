"""Make the list of common English words that are mostly names, which the linker ships."""

import re
from collections import Counter
from pathlib import Path

from benchmarks.common import arguments, records
from benchmarks.graphs import triples_in
from models.graph.terms import parse_literal
from models.text.languages import CAPITALISED_WORDS_FILE, zipf_values
from models.text.wordnet import open_wordnet

MIN_CAPITALISED_SHARE = 0.9
WORDNET_CORPUS_WORDS = 360_000
MAX_ORDINARY_SHARE = 0.12
HEADING = """# Common English words that are nearly always capitalised inside a sentence.
# Chosen from wordfreq's list (CC BY-SA 4.0) by counts in DBpedia's abstracts (Wikipedia text, CC BY-SA), in news and in
# WordNet. `python -m benchmarks.capitalised_words DATA` makes this file.
"""
INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b")


def main() -> None:
    options = arguments(__doc__, wordnet="/usr/share/wordnet")
    data, wordnet = options.data, open_wordnet(Path(options.wordnet))
    texts = [parse_literal(value).text for _, _, value in triples_in([data / "dbpedia/abstracts.nt.gz"])]
    texts += [record["text"] for name in ("news", "geo") for record in records(data / f"linking-{name}/dev.jsonl.gz")]
    counts = Counter(word for text in texts for word in INSIDE_SENTENCE.findall(text))

    def is_ordinary(word: str, zipf: float) -> bool:
        """Encyclopaedias seldom say "pie" outside a title, so WordNet's counts of ordinary senses have a veto."""
        forms = {word, *(wordnet.morphy(word, part) for part in "nv"), word.removesuffix("s")}
        lemmas = [lemma for sense in wordnet.synsets(word) for lemma in sense.lemmas() if lemma.name() in forms]
        uses = sum(lemma.count() + 0.5 for lemma in lemmas)
        return uses > MAX_ORDINARY_SHARE * WORDNET_CORPUS_WORDS * 10 ** (zipf - 9)

    names = [
        word
        for word, zipf in sorted(zipf_values("en").items())
        if counts[word.capitalize()] > MIN_CAPITALISED_SHARE * (counts[word.capitalize()] + counts[word])
        and not is_ordinary(word, zipf)
    ]
    CAPITALISED_WORDS_FILE.write_text(HEADING + "".join(f"{name}\n" for name in names))
    print(f"{len(names):,} words")


if __name__ == "__main__":
    main()
