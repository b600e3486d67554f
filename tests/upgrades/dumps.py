"""Databases as compressed SQL, which Python's own drivers restore."""

import lzma
import re
import subprocess
from pathlib import Path

from tests.support.databases import connected, is_postgres
from tests.support.servers import program

RELEASE = "0.1.0"


def _path_for(db):
    return Path(__file__).with_name(f"{RELEASE}-{'postgresql' if is_postgres(db) else 'sqlite'}.sql.xz")


def _replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def save(db, replacements):
    if is_postgres(db):
        pg_dump = program("pg_dump", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
        command = [pg_dump, "--no-owner", "--no-privileges", "--rows-per-insert=1000", db]
        script = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        # Comments, psql's own commands and timeouts differ between versions of PostgreSQL.
        script = re.sub(r"^(--|\\|SET \w+_timeout).*\n", "", script, flags=re.MULTILINE)
    else:
        with connected(db) as connection:
            script = "\n".join(connection.iterdump())
    _path_for(db).write_bytes(lzma.compress(_replaced(script, replacements).encode()))


def restore(db, replacements):
    script = _replaced(lzma.decompress(_path_for(db).read_bytes()).decode(), replacements)
    with connected(db) as connection:
        if is_postgres(db):
            connection.execute(script)
        else:
            connection.executescript(script)
