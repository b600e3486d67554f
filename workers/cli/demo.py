"""The whole product on a bundled sample."""

from pathlib import Path

from workers.cli.framework import Call, command
from workers.cli.options import RECIPE, WAITING, Format, FormatOption

SAMPLE = Path(__file__).parents[1] / "sample"
STAR, UNTYPED = "http://dbpedia.org/resource/Marie_Curie", "http://dbpedia.org/resource/Salzburg"


@command(RECIPE, WAITING)
def demo(call: Call, form: FormatOption = Format.TABLE) -> None:
    """Run the whole pipeline on a bundled sample, offline.

    The results go to kgbrief-demo.db.
    """
    from workers.cli import cards, output
    from workers.inputs.documents import read_documents
    from workers.operations import digesting, inspecting, linking, running

    # The user's own database, broker and sources are for their own data.
    own = {"db": call.options["db"] or "kgbrief-demo.db", "broker": call.options["broker"]}
    call.settings = call.settings.model_copy(update=own | {"source": [str(SAMPLE)], "reference": []})
    context = call.open_pipeline()
    tally = running.run(context)
    documents = linking.submit(context, read_documents(context, SAMPLE / "news.jsonl"))
    running.finish(context, documents)
    running.finish(context, digesting.submit(context, [digesting.of_entity(context, STAR)], words=45))
    cards.report(call, context, tally, form, with_cards=False)
    if form is not Format.TABLE or call.failed:
        return
    print("\nA fact card, with a digest of what is written about the entity\n")
    cards.print_card(inspecting.entity(context, STAR))
    print("\nA predicted type, for an entity that the graph gives none\n")
    cards.print_card(inspecting.entity(context, UNTYPED))
    print("\nLinks in a text; NIL is a name that the graph does not have\n")
    links = (each for each in linking.links_of(context, documents) if each["document"] == "radium")
    output.print_table(((each["mention"], each["uri"] or "NIL", each["confidence"]) for each in links), "  ")
    cards.print_sample_query(context)
