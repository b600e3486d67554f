"""Types as RDF, in which a prediction is told apart from an assertion."""

from hashlib import blake2b

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
PREDICTED_ORIGINS = "predicted", "linked"


def type_as_ntriples(uri: str, type_iri: str, confidence: float, origin: str) -> str:
    """Write a type as N-Triples. A predicted one is described as an `rdf:Statement`, and is not itself stated."""
    if origin not in PREDICTED_ORIGINS:
        return f"<{uri}> <{RDF}type> <{type_iri}> ."
    statement = "urn:kgbrief:prediction:" + blake2b(f"{uri} {type_iri}".encode(), digest_size=12).hexdigest()
    properties = {
        f"{RDF}type": f"<{RDF}Statement>",
        f"{RDF}subject": f"<{uri}>",
        f"{RDF}predicate": f"<{RDF}type>",
        f"{RDF}object": f"<{type_iri}>",
        "urn:kgbrief:confidence": f'"{confidence:.3f}"^^<http://www.w3.org/2001/XMLSchema#decimal>',
        "urn:kgbrief:origin": f'"{origin}"',
        "http://www.w3.org/ns/prov#wasAttributedTo": "<urn:kgbrief:typer>",
    }
    return "\n".join(f"<{statement}> <{predicate}> {value} ." for predicate, value in properties.items())
