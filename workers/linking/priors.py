"""The user's own prior: further names, and how often each means which entity."""

from collections import defaultdict
from pathlib import Path

from models.graph.terms import key_of
from models.linking.names import Name, NameMatch, keyed_openings, name_key
from models.text.words import letters_of, words_with_possessives
from workers.context import Context
from workers.db.transaction import Transaction
from workers.errors import InputError
from workers.inputs.name_lists import ListedName, read_name_list
from workers.inputs.text import name_of
from workers.linking.dependencies import report_index_change
from workers.linking.indexing import update_index
from workers.linking.store import index
from workers.linking.store.index import FROM_USER, NameRow

UNKNOWN_ROWS_SHOWN = 5


def set_names(context: Context, path: Path) -> None:
    """Replace the prior with a file's, and queue the documents that this affects."""
    listed = list(read_name_list(context, path))
    if not listed:
        raise InputError(f"{name_of(path)} has no row of a name, an IRI and a weight")
    update_index(context)
    spelled = context.database.read(index.spell, {row.iri for row in listed})
    _report_unknown(context, path, [row for row in listed if row.iri not in spelled])
    rows = _to_rows([row._replace(iri=spelled.get(row.iri, row.iri)) for row in listed])

    def store(transaction: Transaction) -> None:
        report_index_change(transaction, index.replace_names(transaction, [FROM_USER], rows))

    context.database.write(store)


def _to_rows(listed: list[ListedName]) -> list[NameRow]:
    """The weights of rows that differ only in how they write a name add up."""
    weights: dict[tuple[int, int], float] = defaultdict(float)
    for row in listed:
        weights[name_key(row.name), key_of(row.iri)] += row.weight
    keyed = {(key, Name(entity, NameMatch.PRIOR, weight)) for (key, entity), weight in weights.items()}
    for row in listed:
        keyed.update(keyed_openings(list(map(letters_of, words_with_possessives(row.name)))))
    return sorted(NameRow(key, entity, int(match), weight, FROM_USER) for key, (entity, match, weight) in keyed)


def _report_unknown(context: Context, path: Path, unknown: list[ListedName]) -> None:
    """These rows are stored all the same, since their entities may yet be loaded or fetched."""
    for row in unknown[:UNKNOWN_ROWS_SHOWN]:
        context.listener.note(f"{name_of(path)}: line {row.line}: the graph has no entity <{row.iri}>")
    if len(unknown) > UNKNOWN_ROWS_SHOWN:
        context.listener.note(f"{name_of(path)}: in all, {len(unknown):,} rows name an entity that the graph lacks")
