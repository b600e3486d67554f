"""The stock design: a Celery task for each URI, a shared httpx client, rdflib, an ORM commit, no inference."""

import httpx
import rdflib
from celery import Celery
from sqlalchemy import ForeignKey, create_engine, event
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

from workers.db.database import parse_location


class Base(DeclarativeBase):
    pass


class StockTriple(Base):
    __tablename__ = "stock_triples"
    id: Mapped[int] = mapped_column(primary_key=True)
    entity_id: Mapped[int] = mapped_column(ForeignKey("stock_entities.id"))
    subject: Mapped[str]
    predicate: Mapped[str]
    object: Mapped[str]


class StockEntity(Base):
    __tablename__ = "stock_entities"
    id: Mapped[int] = mapped_column(primary_key=True)
    uri: Mapped[str] = mapped_column(unique=True)
    triples: Mapped[list[StockTriple]] = relationship()


def open_stock_database(db: str):
    engine = create_engine(parse_location(db))
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA journal_mode = WAL"))
    Base.metadata.create_all(engine)
    return engine


def to_entity(uri: str, triples) -> StockEntity:
    rows = [StockTriple(subject=str(s), predicate=str(p), object=o.n3()) for s, p, o in triples]
    return StockEntity(uri=str(uri), triples=rows)


def stock_task(endpoint: str, db: str, with_neighbours: bool):
    """It asks once: for outgoing and 100 incoming triples, and maybe the neighbours' labels and types."""
    engine = open_stock_database(db)
    client = httpx.Client(headers={"Accept": "application/n-triples"}, trust_env=False)

    @Celery(set_as_current=False).task(shared=False)
    def fetch(uri: str) -> None:
        incoming = f"{{ SELECT ?s ?q {{ ?s ?q <{uri}> }} LIMIT 100 }}"
        patterns = [f"<{uri}> ?p ?o", incoming]
        if with_neighbours:
            patterns += [
                f"{link} {node} <{predicate}> ?v BIND({node} AS ?n) BIND(<{predicate}> AS ?r)"
                for link, node in ((f"<{uri}> ?any ?far .", "?far"), (incoming, "?s"))
                for predicate in (rdflib.RDFS.label, rdflib.RDF.type)
            ]
        union = " UNION ".join(f"{{ {pattern} }}" for pattern in patterns)
        query = f"CONSTRUCT {{ <{uri}> ?p ?o . ?s ?q <{uri}> . ?n ?r ?v }} WHERE {{ {union} }}"
        answer = client.post(endpoint, data={"query": query}).raise_for_status()
        graph = rdflib.Graph().parse(data=answer.text, format="nt")
        with Session(engine) as session, session.begin():
            session.add(to_entity(uri, graph))

    return fetch
