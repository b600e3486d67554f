"""Asking for the communities of the source graph, and reading them."""

from models.communities import Method
from workers.context import Context
from workers.db.views import Record
from workers.errors import InputError, UsageError
from workers.graph.store import fetched, sources
from workers.matching.store import COMMUNITIES, MEMBERS, CommunitiesRequest


def submit(context: Context, count: int | None = None, method: Method = "smoothed", shared_topics: int = 1) -> int:
    """Queue the grouping of all entities into `count` communities, or as many as fit best. Returns the job's key."""
    if shared_topics > 1 and method != "topics":
        raise UsageError("--shared-topics is for --method topics")
    database = context.database
    fetched_count = database.read(fetched.count_described)
    if fetched_count:
        context.listener.note(f"using the {fetched_count:,} entities fetched so far")
    elif all(source.is_remote for source in database.read(sources.of_graph)):
        raise InputError("there are no entities to group; give --source FILE, or fetch some with `kgbrief run`")
    return database.write(COMMUNITIES.submit, {"source": CommunitiesRequest(count, method, shared_topics)})[0]


def members(context: Context, key: int) -> list[Record]:
    """Return each entity with its community, community by community."""
    rows = context.database.read(MEMBERS.read, key)
    return [row._asdict() for row in sorted(rows, key=lambda row: (row.community, row.uri))]
