from models.graph.vocabulary import expand
from tests.support.matching import LABEL, TYPE, A, B, aligned, labelled, made_up, themselves


def design(space, classes, properties):
    return [(space + name, TYPE, expand("owl:Class")) for name in classes.split()] + [
        triple
        for name, kind, domain in map(str.split, properties)
        for triple in (
            (space + name, TYPE, expand(f"owl:{kind}Property")),
            (space + name, expand("rdfs:domain"), space + domain),
        )
    ]


def test_independent_designs_pair_properties_of_either_kind_whose_domains_agree():
    first = design(A, "Ship Port Cargo", ["flag Datatype Ship", "name Datatype Port", "draught Datatype Ship"])
    second = design(B, "ship Port Pilot", ["hasFlag Object ship", "name Datatype Pilot", "berths Datatype Port"])
    assert aligned(first, second) == {("Ship", "ship"), ("Port", "Port"), ("flag", "hasFlag")}


def test_independent_designs_use_aliases_and_instances():
    first = design(A, "Ship Port Cargo", ["draught Datatype Ship"])
    second = design(B, "Vessel Harbour Pilot", ["licence Datatype Pilot"])
    second.append((B + "Vessel", expand("skos:altLabel"), '"ship"'))
    for triples, space, kind in ((first, A, "Port"), (second, B, "Harbour")):
        triples += labelled(space, made_up(5)) + [(f"{space}{n}", TYPE, space + kind) for n in range(5)]
    assert aligned(first, second) == {("Ship", "Vessel"), ("Port", "Harbour")}


def classes(space, labels):
    return labelled(space, labels) + [(f"{space}{n}", TYPE, expand("owl:Class")) for n in range(len(labels))]


def test_every_kind_of_synonym_counts_in_any_word_order_but_sides_differ():
    obo = "http://www.geneontology.org/formats/oboInOwl#"
    first = classes(A, ["marsh fever", "lobe of liver", "gullet", "left kidney", "heart"])
    second = classes(B, ["fen pyrexia", "Liver_Lobe", "oesophagus", "right kidney", "heart"])
    second += [(B + "0", obo + "hasRelatedSynonym", '"marsh fever"')]
    second += [(B + "2", obo + "hasRelatedSynonym", B + "note"), (B + "note", LABEL, '"gullet"')]
    assert aligned(first, second) == themselves(5) - {("3", "3")}


def test_a_deprecated_term_is_no_target():
    second = [*classes(B, ["salt cough", "marsh fever"]), (B + "1", expand("owl:deprecated"), '"true"')]
    assert aligned(classes(A, ["salt cough", "marsh fever"]), second) == themselves(1)


def test_a_small_namespace_is_aligned_too():
    names = made_up(12)
    first = classes(A, names) + classes(A + "extra/", ["lighthouse"])
    assert aligned(first, classes(B, [*names, "lighthouse"])) == themselves(12) | {("extra/0", "12")}
