from contextlib import closing

from sqlalchemy import text

from workers.db.database import Database

KEYS = {
    "uri": "jobs attempts entities summaries types doubted_types matches match_candidates communities links",
    "document": "links link_candidates",
    "digest": "digests",
}


def plan(transaction, query):
    if transaction.is_sqlite:
        return [row[-1] for row in transaction.rows(text(f"EXPLAIN QUERY PLAN {query}"))]
    # The demo is so small that reading all of it would be quickest.
    transaction.execute(text("SET LOCAL enable_seqscan = off"))
    return transaction.column(text(f"EXPLAIN {query}"))


def test_look_ups_use_indexes(kgbrief, any_db):
    kgbrief("demo", "--db", any_db)
    with closing(Database(any_db)) as database:
        for column, views in KEYS.items():
            for view in views.split():
                steps = database.write(plan, f"SELECT * FROM report_{view} WHERE {column} = 'x'")
                scans = [
                    each for each in steps if "Seq Scan" in each or (each.startswith("SCAN") and "VIRTUAL" not in each)
                ]
                assert not scans, view
                assert any("=?" in each or ("Index Cond" in each and "'x'" in each) for each in steps), view
