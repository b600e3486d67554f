"""A view as a Parquet file, whose column types are the same for every database, and with no rows too."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import IO, Any

import pyarrow
import pyarrow.parquet

from workers.batching import in_batches
from workers.db.views import FLAGS, TIMES, Record

ROWS_IN_A_GROUP = 65_536
_INTEGERS = "id job attempts triples rank position model_version other_values start_offset end_offset community"
_TYPES = {
    **dict.fromkeys(_INTEGERS.split(), pyarrow.int64()),
    **dict.fromkeys(("score", "confidence"), pyarrow.float64()),
    **dict.fromkeys(FLAGS, pyarrow.bool_()),
    **dict.fromkeys(TIMES, pyarrow.timestamp("us", "UTC")),
}
"""All other columns are text."""


def write_parquet(columns: Sequence[str], records: Iterable[Record], output: IO[bytes]) -> None:
    schema = pyarrow.schema([(str(column), _TYPES.get(column, pyarrow.string())) for column in columns])
    with pyarrow.parquet.ParquetWriter(output, schema, compression="zstd") as writer:
        for batch in in_batches(records, ROWS_IN_A_GROUP):
            values = {column: [record[column] for record in batch] for column in schema.names}
            values |= {column: list(map(_as_time, values[column])) for column in TIMES if column in values}
            writer.write_table(pyarrow.table(values, schema))


def _as_time(value: Any) -> Any:
    """SQLite gives times as text, in UTC."""
    return datetime.fromisoformat(value).replace(tzinfo=UTC) if isinstance(value, str) else value
