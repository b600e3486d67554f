"""A run's whole input, read and checked before anything is changed."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from hashlib import blake2b

import orjson

from workers.batching import in_batches
from workers.queue.job import Submission, job_key

_IN_MEMORY_BYTES = 16 << 20


class SubmissionSpool:
    """Submissions that can be read several times. A long list is kept in a temporary file."""

    def __init__(self, submissions: Iterable[Submission]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.job_keys = array("q")
        for batch in in_batches(submissions, 10_000):
            self.job_keys.extend(job_key(submission.submitted) for submission in batch)
            self._file.write(orjson.dumps(list(map(tuple, batch)), option=orjson.OPT_APPEND_NEWLINE))
        self.checksum = int.from_bytes(blake2b(self.job_keys, digest_size=8).digest(), signed=True)
        """The same for two runs only if they have the same input."""

    def __iter__(self) -> Iterator[Submission]:
        self._file.seek(0)
        for line in self._file:
            yield from map(Submission._make, orjson.loads(line))

    def close(self) -> None:
        self._file.close()
