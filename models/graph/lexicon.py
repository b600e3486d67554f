"""What the words in a predicate's or class's name suggest, in any vocabulary.

Each expression is searched in lower-case words, as `wording.words_of` gives them. Most are English, as most
vocabularies are. A graph with other words relies on what `discovery` can tell from behaviour.
"""

import re


def _words(alternatives: str, form: str = r"\b(?:{})\b") -> re.Pattern[str]:
    """Compile alternatives that are parted by white space. In one of them, `_` stands for a space."""
    return re.compile(form.format("|".join(alternatives.split()).replace("_", " ")))


_NAME = "name|label|title|appellation|naam|nom|nombre|nome|titel|titre|título|titolo|bezeichnung"
_MAIN = "pref|preferred|full|main|display|official|primary|authoritative|common|scientific|legal|canonical"

NAME = re.compile(rf"^(has )?(({_MAIN}) )?({_NAME})$|^preferred ({_NAME}) (for|of) ")
NAME_OF_SOMETHING = re.compile(rf"\b({_NAME})s?$|\bidentified by$")
ALIAS = re.compile(
    rf"\b(alt|alternate|alternative|variant|other|hidden|short|sort) ({_NAME}|term)s?($| for )"
    r"|\b(synonyms?|alias|aliases|aka|also known as)$"
)
GIVEN_NAME = _words("given_name first_name firstname forename vorname voornaam prénom prenom", "^(?:has )?(?:{})$")
FAMILY_NAME = _words("family_name last_name lastname surname nachname achternaam", "^(?:has )?(?:{})$")
DESCRIPTION = _words(
    """abstract (short_|long_|brief_)?description summary synopsis definition scope_note scope_and_content biography
    biographical_.*(information|note) beschreibung beschrijving omschrijving descripción descrizione""",
    "^(?:has )?(?:{})$",
)
CONTENT = _words("value content literal_form text string", r"\b(?:{})$")
AMOUNT = _words("value amount price magnitude", r"\b(?:{})$")
UNIT = _words("units? unit_code unit_text unit_of_measure currency", r"\b(?:{})$")
START = _words("start begin beginning earliest from")
END = _words("end latest until")
ROLE = _words("role role_name relationship relator", r"\b(?:{})$")
KIND = _words("type kind classified_as", r"\b(?:{})$")

HELPER_CLASS = _words(
    """address coordinates geometry time_span interval contribution attribution membership quantity identifier
    web_resource instantiation""",
    r"\b(?:{})$",
)
LINK_CLASS = _words(
    "membership authorship editorship affiliation participation appointment relation relationship aggregation",
    r"\b(?:{})$",
)
"""Classes of nodes that stand for a link between things, and so have no one owner."""
IDENTIFIER = _words("ids? identifiers? uuid guid xref gtin(_\\d+)? checksum sha1sum sort_key", r"\b(?:{})$")
MEANINGFUL_CODE = _words("phone telephone fax postal postcode zip mail email formula")
RECORD_KEEPING = _words(
    """admin_?metadata last_(modified|updated|edited|changed) (date|time)_(modified|updated) modification_(date|time)
    (modified|updated|created|inserted)_at ^modified$ (change|editorial|history|editor|curator|internal)_note
    normali[sz]ed in_scheme in_subset namespace marc_key record_(status|created|source) timestamp"""
)
ORDERING = _words("rank order index sequence sequence_number", "^(?:{})$")
"""What only puts helpers in order."""
CREATION = _words("created creation entered added updated")

VAGUE = _words(
    """(is_)?referred_to_by is_subject_of is_identified_by (has_)?(event|activity|attribute|characteristic|measurement)
    (has_)?(dimension|property|relation|statement|value|contribution|agent|entity|item|object|target|instance)
    additional_property provision_activity qualified_\\w+ associated_resource (some|all)_values_from was_present_at
    relates related_by in_xsd_.+ as_wkt (numeric|textual)_value""",
    "^(?:{})$",
)
"""Predicates that say little by themselves, so that a path is named by its other parts."""

MAKER = _words(
    """creator author authors authorship artist maker director composer painter architect designer inventor founder
    manufacturer brand carried_out_by (created|made|written|designed)_by"""
)
PARENT = _words("broader parent subclass_of sub_class_of part_of located_in", r"^(?:has |is )?(?:{})\b")
KEY_FACT = _words(
    """date(?!_added) year time_span born died birth death founded founding inception issued published publication
    publisher country location place headquarters city town locality nationality citizenship capital population
    genre subject theme topic medium material language industry sector category occupation position employer
    cuisine ingredient format narrower related price contributor contribution"""
)
"""What catalogues and reference works of every field state first: when, where, of what sort, and about what."""
