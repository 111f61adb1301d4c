"""The record of imports, and the lock files that tell a running one from one whose process died."""

import json
import secrets
import sqlite3
import sys
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from bot.messages import Message, now, stand_in_key
from bot.store import stand_ins
from bot.store.database import Database


class Import(NamedTuple):
    id: int
    name: str
    started: int
    finished: int | None
    messages: int  # that are still there, and were not seen on Discord since


def _lock(path: Path) -> sqlite3.Connection:
    """SQLite's lock works on every system, also between two holders in one process, and ends with its process."""
    connection = sqlite3.connect(path, timeout=0, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except BaseException:
        connection.close()
        raise
    return connection


@contextmanager
def claiming(folder: Path) -> Iterator[str]:
    """Hold a new, empty lock file, and give its name."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"import-{secrets.token_hex(8)}.lock"
    path.touch(mode=0o600)
    try:
        with closing(_lock(path)):
            yield path.name
    finally:
        path.unlink(missing_ok=True)


def is_held(folder: Path, claim: str | None) -> bool:
    """A lock file that nobody holds is removed."""
    path = folder / Path(claim or "").name
    if not path.is_file():
        return False
    try:
        _lock(path).close()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return True
        raise
    path.unlink(missing_ok=True)
    return False


async def begin(database: Database, name: str, claim: str) -> int:
    query = "INSERT INTO import (name, started, claim) VALUES (?, ?, ?) RETURNING id"
    return int(await database.value(query, (_storable(name), now(), claim)))


async def finish(database: Database, id: int, lines: Sequence[tuple[str, "array[int]"]]) -> None:
    await database.run("UPDATE import SET finished = ? WHERE id = ?", (now(), id))
    await database.connection.executemany(
        "INSERT INTO import_lines VALUES (?, ?, ?)", ((id, _storable(file), _portable(keys)) for file, keys in lines)
    )


async def reopen(database: Database, id: int, claim: str) -> None:
    """Mark an import as unfinished, so that its undoing is completed after a kill too."""
    await database.run("UPDATE import SET finished = NULL, claim = ? WHERE id = ?", (claim, id))
    await database.run("DELETE FROM import_lines WHERE import_id = ?", (id,))


async def drop(database: Database, id: int) -> None:
    await database.run("DELETE FROM import WHERE id = ?", (id,))


async def unfinished(database: Database) -> dict[int, str | None]:
    """Each one's claim."""
    return dict(await database.rows("SELECT id, claim FROM import WHERE finished IS NULL"))


async def claimed_by(database: Database, claim: str) -> int | None:
    return await database.value("SELECT id FROM import WHERE claim = ?", (claim,))  # type: ignore[no-any-return]


async def exists(database: Database, id: int) -> bool:
    return bool(await database.value("SELECT 1 FROM import WHERE id = ?", (id,)))


async def listed(database: Database) -> list[Import]:
    counts = dict(await database.rows("SELECT import_id, count(*) FROM message WHERE import_id > 0 GROUP BY import_id"))
    rows = await database.rows("SELECT id, name, started, finished FROM import ORDER BY id")
    return [Import._make((*row, counts.get(row[0], 0))) for row in rows]


async def earlier_lines(database: Database) -> list[tuple[str, "array[int]"]]:
    rows = await database.rows("SELECT file, keys FROM import_lines ORDER BY rowid")
    return [(file, _portable(array("q", keys))) for file, keys in rows]


async def known(database: Database, messages: Sequence[Message]) -> set[int]:
    """The keys of the messages that importing would not add."""
    keys = {message.key: message.key for message in messages}
    keys |= {stand_in_key(message.author, message.time) or message.key: message.key for message in messages}
    found = await database.value(
        "SELECT json_group_array(value) FROM json_each(?)"
        " WHERE value IN (SELECT key FROM message) OR value IN (SELECT key FROM tombstone)",
        (json.dumps(list(keys)),),
    )
    return {keys[key] for key in json.loads(found)} | await stand_ins.superseded(database, messages)


def _portable(keys: "array[int]") -> "array[int]":
    """To or from the file's byte order."""
    if sys.byteorder == "big":
        keys = keys[:]
        keys.byteswap()
    return keys


def _storable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()
