import io

import pyarrow.parquet
import pyoxigraph

from workers.config.settings import load_settings
from workers.db.views import VIEWS
from workers.exports import views
from workers.exports.parquet import write_parquet
from workers.features import connect

BEST_FACT = """
PREFIX k: <urn:kgbrief:>
SELECT ?label ?method {
    <http://dbpedia.org/resource/Marie_Curie> k:summaryFact [ k:rank 1 ; k:valueLabel ?label ; k:method ?method ]
}
"""


def test_parquet_and_rdf_hold_what_the_views_do(kgbrief, any_db):
    kgbrief("demo", "--db", any_db)
    with connect(load_settings()) as context:
        for view in VIEWS:
            with views.open_view(context, view) as records:
                rows = list(records)
            write_parquet(views.columns_of(view), rows, written := io.BytesIO())
            table = pyarrow.parquet.read_table(written)
            timeless = [column for column in views.columns_of(view) if not column.endswith("_at")]
            assert table.column_names == views.columns_of(view)
            assert table.select(timeless).to_pylist() == [{name: row[name] for name in timeless} for row in rows]

    store = pyoxigraph.Store()
    for view in ("entities", "summaries", "types", "matches", "links"):
        store.load(kgbrief("export", view, "--format", "rdf").out, pyoxigraph.RdfFormat.N_TRIPLES)
    best = kgbrief("show", "dbr:Marie_Curie", "--format", "json").json["summary"][0]
    assert [[term.value for term in row] for row in store.query(BEST_FACT)] == [[best["value_label"], "ranked"]]
    assert "holds no statements" in kgbrief("export", "jobs", "--format", "rdf", status=2).err
