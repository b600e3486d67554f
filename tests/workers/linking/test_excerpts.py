from hypothesis import given
from hypothesis import strategies as st

from workers.linking.excerpts import a_word_away, excerpt, occurrences, outside
from workers.linking.marking import MarkedDocument

SPANS = st.tuples(st.integers(0, 30), st.integers(1, 6)).map(lambda pair: (pair[0], sum(pair)))


def link(start, end, uri, method="ranked"):
    return {"start_offset": start, "end_offset": end, "uri": uri, "method": method}


def test_words_are_found_whole_and_chinese_anywhere():
    assert occurrences("Ann, Anna, (Ann)", "Ann") == [(0, 3), (12, 15)]
    assert occurrences("他去德国了德国", "德国") == [(2, 4), (5, 7)]
    assert occurrences("C++ or C++x", "C++") == [(0, 3), (7, 10)]


def test_a_span_moves_by_a_word():
    text = "to New York City, now"
    assert [text[start:end] for start, end in a_word_away(text, (3, 11))] == [
        "to New York",
        "New York City",
        "York",
        "New",
    ]
    assert a_word_away("去德国", (1, 3)) == [(0, 3), (2, 3), (1, 2)]


def test_an_excerpt_shows_where_the_text_goes_on():
    cut = excerpt("one two three four five", (8, 13), reach=6)
    assert (cut.before, cut.marked, cut.after) == ("… two ", "three", " four …")


def test_repeats_spare_longer_names_and_other_corrections():
    links = [link(0, 5, "pierre"), link(7, 18, "marie"), link(20, 25, "irene", "corrected")]
    assert MarkedDocument("", "Curie, Marie Curie, Curie, Curie", links).repeats((0, 5)) == [(27, 32)]


@given(st.lists(SPANS), st.lists(st.integers(0, 36), unique=True))
def test_a_span_is_outside_unless_an_end_of_it_cuts_a_taken_one(spans, bounds):
    taken = list(zip(sorted(bounds)[::2], sorted(bounds)[1::2], strict=False))
    expected = [span for span in spans if not any(start < at < end for at in span for start, end in taken)]
    assert outside(spans, taken) == expected
