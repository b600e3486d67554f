from hypothesis import given
from hypothesis import strategies as st

from models.summaries import briefs
from models.summaries.briefs import BriefFact, Heading

IRIS = st.sampled_from(["http://dbpedia.org/resource/Paris", "http://kb.example/" + "x" * 90])
FACTS = st.lists(
    st.builds(BriefFact, st.sampled_from(["a", "b\nc"]), st.text(), st.none() | IRIS, st.integers(0, 2000))
)


@given(st.builds(Heading, IRIS, st.text(min_size=1), st.none() | st.text(), st.text()), FACTS, st.integers(1, 120))
def test_a_brief_keeps_its_budget_and_a_line_for_each_label(heading, facts, max_tokens):
    text = briefs.write(heading, facts, max_tokens)
    assert len(text) <= 4 * max_tokens and text.count("\n") <= 3


@given(st.lists(st.text("ab ", min_size=1), min_size=1), st.integers(1, 20))
def test_lines_keep_their_budget(lines, max_tokens):
    assert len(briefs.fit_lines(lines, max_tokens)) <= 4 * max_tokens


def test_what_does_not_fit_is_counted():
    facts = [BriefFact("river", name, other_values=1) for name in ("Osk", "Tarn", "Sedge" * 9)]
    assert briefs.write(Heading("a:v", "Velm"), facts, 10) == "Velm <a:v>\nriver: Osk; Tarn (+2 more)"
    assert briefs.fit_lines(["first line", "second line", "third line"], 6) == "first line\n(+2 more)"


def test_a_question_brings_its_facts_first_and_keeps_the_order_of_the_rest():
    facts = [BriefFact(*pair) for pair in (("namesake", "Ada Hall"), ("birth date", "1815"), ("birth place", "Velm"))]
    assert briefs.by_relevance(facts, "Where was Ada born?", "Ada Quill") == facts[::-1]
    assert briefs.by_relevance(facts, "Who is Ada?", "Ada Quill") == facts
