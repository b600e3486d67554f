"""Claiming a batch, and handing it to what its kind of job needs."""

import logging
from collections.abc import Callable, Sequence

from api_client import iris
from models.text.wordnet import WordNetMissing
from workers.errors import StoreError
from workers.pipeline.batch import Batch
from workers.pipeline.desk import Desk
from workers.pipeline.link_batch import link_documents
from workers.pipeline.task_batch import TASKS, do_tasks
from workers.queue.holding import holding
from workers.store import claims
from workers.store.claims import Job, Setback
from workers.store.transaction import Transaction

KINDS: dict[str, Callable[[Desk, str, Sequence[Job]], None]] = {
    "entity": lambda desk, holder, claimed: Batch(desk, holder, claimed).run(),
    "link": link_documents,
    **dict.fromkeys(TASKS, do_tasks),
}
log = logging.getLogger("kgbrief")


def work_on_batch(desk: Desk) -> int:
    """Returns how many jobs there were."""
    settings, database = desk.context.settings, desk.context.database
    with holding(desk.context) as holder:
        claimed = database.write(claims.claim, holder, desk.batch_size(), settings.lease_seconds)
        if not claimed:
            return 0
        # After the claim: a change made before it is seen here, and one made later runs the jobs again.
        desk.refresh()
        desk.gate.begin(holder)
        try:
            KINDS[claimed[0].kind](desk, holder, claimed)
        except StoreError:
            raise
        except WordNetMissing as error:
            database.write(_blame, holder, claimed, "no_wordnet", str(error))
        except Exception as error:
            log.exception("a batch of %d jobs raised an error", len(claimed))
            database.write(_blame, holder, claimed, "error", iris.without_credentials(ascii(error))[:2000])
    return len(claimed)


def _blame(transaction: Transaction, holder: str, claimed: Sequence[Job], cause: str, error: str) -> None:
    """One bad entity must not fail its batch, so each job first gets a run of its own."""
    if len(claimed) > 1:
        claims.give_back(transaction, holder, as_suspects=True)
    else:
        claims.set_back(transaction, claims.still_held(transaction, holder), Setback("failed", cause, "", error))
