"""The words that decide between names which are otherwise alike: numbers, directions and negations.

Sector 4 is not Sector VI, North is not South, and non-ferrous is not ferrous, however much else they share.
"""

import functools
import re
from collections.abc import Sequence

_ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ROMAN_VALUES = {numeral: str(value) for value, numeral in enumerate(_ROMAN) if value}
_WORD_VALUES = {word: str(value) for series in (_CARDINALS, _ORDINALS) for value, word in enumerate(series.split())}
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|er|eme)")

# Each line is one meaning in English, German, French, Spanish, Italian, Portuguese, Dutch, Russian and Chinese.
_DIRECTIONS = """
north northern nord nordlich norte septentrional noord север северная северныи 北
south southern sud sudlich sur sul meridional zuid юг южная южныи 南
east eastern ost ostlich est este leste oriental orientale oost восток восточная восточныи 东 東
west western westlich ouest oeste ovest occidental occidentale запад западная западныи 西
northeast northeastern nordost noreste nordeste
northwest northwestern nordwest noroeste
southeast southeastern sudost sureste sudeste
southwest southwestern sudwest suroeste sudoeste
upper ober haut haute alto alta верхнии 上
lower unter nieder bas basse bajo baja basso baixo нижнии 下
left linke linker gauche izquierdo izquierda sinistro левыи 左
right rechte rechter droit droite derecho derecha destro правыи 右
inner internal 内
outer external 外
anterior front
posterior rear
"""
_DIRECTION_OF = {word: line.split()[0] for line in _DIRECTIONS.strip().splitlines() for word in line.split()}
_NEGATIONS = frozenset(("non", "not", "without", "anti", "nicht", "ohne", "sans", "sin", "senza", "sem", "не", "非"))
_NEGATING_PREFIXES = "non", "un", "in", "im", "il", "ir", "dis", "anti", "nicht", "не"
_OPPOSED_PREFIXES = [
    ("hyper", "hypo"),
    ("micro", "macro"),
    ("im", "ex"),
    ("in", "ex"),
    ("pre", "post"),
    ("inter", "intra"),
]
_MIN_STEM = 4


def with_digits(name: Sequence[str]) -> list[str]:
    """Write the numbers among a name's folded words as plain digits: "henry viii" becomes "henry 8"."""
    return [word if place == 0 and len(word) == 1 else _as_digits(word) for place, word in enumerate(name)]


@functools.lru_cache(maxsize=1 << 16)
def _as_digits(word: str) -> str:
    if ordinal := _ORDINAL.fullmatch(word):
        return ordinal[1]
    return _ROMAN_VALUES.get(word) or _WORD_VALUES.get(word, word)


def is_marker(word: str) -> bool:
    """Whether a word, as `with_digits` writes it, is a number, a direction or a negation."""
    return word.isdigit() or word in _DIRECTION_OF or word in _NEGATIONS


def contradict(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two names differ in their numbers, directions or negations, and in little else.

    The words are as `with_digits` writes them. A number or a direction that only one name has is no contradiction.
    """
    differing = set(first).symmetric_difference(second)
    if len(differing) > 2 and sum(not is_marker(word) for word in differing) > (len(first) + len(second)) // 8:
        return False  # as most pairs are, and this is the quick way to tell
    only_first, only_second = _only_in(first, second), _only_in(second, first)
    ours, theirs = (
        {_DIRECTION_OF.get(word, word) for word in only if is_marker(word)} for only in (only_first, only_second)
    )
    other_words = [word for word in only_first + only_second if not is_marker(word)]
    if len(only_first) == len(only_second) == 1 and _are_opposites(only_first[0], only_second[0]):
        return True
    if len(other_words) > (len(first) + len(second)) // 8 or ours == theirs:
        return False
    if bool(ours & _NEGATIONS) != bool(theirs & _NEGATIONS):
        return True
    both_number = all(any(word.isdigit() for word in markers) for markers in (ours, theirs))
    both_point = all(any(word in _DIRECTION_OF for word in markers) for markers in (ours - theirs, theirs - ours))
    return both_point or (both_number and _digits_of(first) != _digits_of(second))


def _only_in(name: Sequence[str], other: Sequence[str]) -> list[str]:
    remaining = list(name)
    for word in other:
        if word in remaining:
            remaining.remove(word)
    return remaining


def _digits_of(name: Sequence[str]) -> str:
    """A name's digits in a form in which "1 500" equals "1500", and "07" equals "7"."""
    return "".join(word for word in name if word.isdigit()).lstrip("0")


def _are_opposites(first: str, second: str) -> bool:
    """As "organic" and "inorganic" are, or "import" and "export", or the letters of block A and block B."""
    if len(first) == len(second) == 1 and (first + second).isascii():
        return True
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) >= _MIN_STEM and longer.endswith(shorter) and longer[: -len(shorter)] in _NEGATING_PREFIXES:
        return True
    return any(
        ours.startswith(prefix) and theirs == opposite + ours[len(prefix) :] and len(ours) >= len(prefix) + _MIN_STEM
        for prefix, opposite in _OPPOSED_PREFIXES
        for ours, theirs in ((first, second), (second, first))
    )
