"""The command that shows the whole product on a bundled sample."""

from pathlib import Path

from workers.cli.framework import Invocation, command
from workers.cli.options import RECIPE, WAITING, Format, FormatOption

SAMPLE = Path(__file__).parents[2] / "sample"
FEATURED = "http://dbpedia.org/resource/Marie_Curie"
RECORD = "https://museum.example/object/1"
UNTYPED = "http://dbpedia.org/resource/Salzburg"


@command(RECIPE, WAITING)
def demo(call: Invocation, form: FormatOption = Format.TABLE) -> None:
    """Run the whole pipeline on a bundled sample, offline.

    The results go to kgbrief-demo.db.
    """
    from workers.cli import outcomes
    from workers.cli.cards import print_card
    from workers.cli.output import print_table
    from workers.digests import requests as digests
    from workers.enrichment.cards import read_card
    from workers.enrichment.running import run
    from workers.inputs.documents import read_documents
    from workers.linking import documents
    from workers.queue.waiting import wait_for

    # The user's own database, broker and sources are for their own data.
    own = {"db": call.options["db"] or "kgbrief-demo.db", "broker": call.options["broker"]}
    call.settings = call.settings.model_copy(update=own | {"source": [str(SAMPLE)], "reference": []})
    context = call.open(create=True)
    counts = run(context)
    submitted = documents.submit(context, read_documents(context, SAMPLE / "news.jsonl"))
    wait_for(context, submitted)
    wait_for(context, digests.submit(context, [digests.of_entity(context, FEATURED)], words=45))
    outcomes.report(call, context, counts, form, with_cards=False)
    if form is not Format.TABLE or call.failed:
        return
    print("\nA museum's record, whose facts are spread over helper nodes in CIDOC CRM\n")
    print_card(read_card(context, RECORD))
    print("\nA fact card, with a digest of what is written about the entity\n")
    print_card(read_card(context, FEATURED))
    print("\nA predicted type, for an entity that the graph gives none\n")
    print_card(read_card(context, UNTYPED))
    print("\nLinks in a text; NIL is a name that the graph does not have\n")
    links = (link for link in documents.links_of(context, submitted) if link["document"] == "radium")
    print_table(((link["mention"], link["uri"] or "NIL", link["confidence"]) for link in links), "  ")
    outcomes.print_sample_query(context)
