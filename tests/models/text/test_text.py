import pytest

from models.text.abbreviations import defined_abbreviations
from models.text.html import is_html, visible_text
from models.text.inflection import uninflector
from models.text.languages import detect_language
from models.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["It cost approx. 40 dollars, see vol. 2.", "Nobody paid."]),
        ("en", ["i went home.", "then it rained."]),
        ("fr", ["M. Dupont a payé env. 40 euros.", "Il est parti."]),
        ("nl", ["Hij betaalde ca. 40 mln. euro o.a. voor dit huis.", "Hij ging."]),
    ],
)
def test_sentences_survive_abbreviations(language, sentences):
    assert split_sentences(" ".join(sentences), language) == sentences


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Die Stadt zahlte am 3. Mai viel Geld für den neuen Hafen.", "de"),
        ("Le port de la ville a ouvert au printemps dernier.", "fr"),
        ("The Bundestag and the Rathaus are both in the centre.", "en-GB"),
        ("Der Spiegel", "en-GB"),
    ],
)
def test_a_text_is_in_the_expected_language_unless_it_clearly_is_not(text, language):
    assert detect_language(text, "en-GB") == language


def test_a_page_is_read_as_its_visible_text():
    page = """<!-- saved --><!DOCTYPE html><title>T</title><style>p {}</style><h1>The   harbour</h1>
    <p>It has <b>fo</b>ur<br>berths &amp; a crane.<script>x < 1</script><ul><li>One<li hidden>Two<li>Three</ul>"""
    assert is_html(page)
    assert not is_html("Use <html> to open a page.")
    assert visible_text(page) == "The harbour\n\nIt has four berths & a crane.\n\nOne\n\nThree"


def test_a_text_defines_abbreviations_in_brackets():
    text = "We study the heat shock protein (HSP) and myotonic dystrophy (DM; see below) in mice (USA) (1998)."
    found = {short: definition.long_form for short, definition in defined_abbreviations(text).items()}
    assert found == {"HSP": "heat shock protein", "DM": "myotonic dystrophy"}


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        ("Tumours", "tumor", True),
        ("leukaemia", "leukemias", True),
        ("policies", "Policy", True),
        ("viruses", "virus", True),
        ("organisation's", "organizations", True),
        ("organisation", "organ", False),
        ("news", "new", False),
    ],
)
def test_english_words_lose_inflection_and_spelling_but_not_derivation(first, second, are_one):
    base_form = uninflector("en")
    assert (base_form(first) == base_form(second)) == are_one
