"""Opening a server's file: its permissions, its migrations and its transactions."""

import asyncio
import errno
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import aiosqlite

from bot.i18n import _
from bot.problems import StorageProblem
from lm.text import TOKENIZER_VERSION, Unit, characters

APPLICATION_ID = 0x6A696568  # "jieh"
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
LOCK_WAIT_SECONDS = 10.0

Parameters = Sequence[Any] | Mapping[str, Any]


class ModelInfo(NamedTuple):
    order: int
    unit: Unit
    tokenizer: int
    epoch: int
    scrub_due: int | None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn what SQLite and the file system raise into the cause and its remedy."""
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
            text = _("There is no disk space left for {file}: free some, and jiehua carries on.")
        elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            text = _("{file} is locked by another program: close that program or wait, then try again.")
        elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            text = _("{file} is damaged: restore it from a backup, or move it away to start afresh.")
        elif code == sqlite3.SQLITE_IOERR:
            text = _("The disk failed to read or write {file}: check that it is sound and not full.")
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY) or isinstance(error, OSError):
            text = _("{file} cannot be written: make the data folder writable, or set JIEHUA_DATA to one that is.")
        else:
            raise
        raise StorageProblem(text.format(file=path.name)) from error


def _statements(script: str) -> Iterator[str]:
    """executescript would commit, and a migration must commit together with its version."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _holds_phrase(tokens: str, phrase: str) -> bool:
    """Whether a `tokens` value holds a phrase that was cut into characters, inside longer Han words too."""
    lines = (" ".join(unit for word in line.split(" ") for unit in characters(word)) for line in tokens.split("\n"))
    return any(f" {phrase} " in f" {line} " for line in lines)


def _create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Only a new file is opened here: closing any descriptor drops SQLite's locks on an open one.
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))


class Database:
    def __init__(self, connection: aiosqlite.Connection) -> None:
        self.connection = connection

    @classmethod
    async def open(cls, path: Path | None, order: int, unit: Unit) -> "Database":
        """Open a file, creating it with that order and unit if need be. None gives an empty store in memory."""
        if path is not None:
            await asyncio.to_thread(_create_private, path)
        database = cls(await aiosqlite.connect(path or ":memory:", isolation_level=None, timeout=LOCK_WAIT_SECONDS))
        try:
            await database._prepare(path.name if path else "", order, unit)
        except BaseException:
            await database.close()
            raise
        return database

    async def close(self) -> None:
        await self.connection.close()

    async def _prepare(self, name: str, order: int, unit: Unit) -> None:
        version = await self._version(name)
        await self.connection.create_function("holds_phrase", 2, _holds_phrase, deterministic=True)
        await self._when_unlocked("PRAGMA journal_mode = WAL")
        # temp_store: VACUUM would otherwise copy the chat to the system's temp folder, outside an encrypted volume.
        await self.connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY"
        )
        if version == len(MIGRATIONS):
            return
        async with self.transaction(write=True):
            version = await self._version(name)  # another process may have been quicker
            for migration in MIGRATIONS[version:]:
                for statement in _statements(await asyncio.to_thread(migration.read_text, "utf-8")):
                    await self.run(statement)
            if version == 0:
                await self.run("INSERT INTO model VALUES (?, ?, ?, random(), NULL)", (order, unit, TOKENIZER_VERSION))
            await self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            await self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    async def _version(self, name: str) -> int:
        ((version, application, tables),) = await self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if version > len(MIGRATIONS):
            raise StorageProblem(_("{file} is from a newer release: upgrade jiehua to open it.").format(file=name))
        if application != APPLICATION_ID and tables:
            raise StorageProblem(_("{file} is not a jiehua database: move it out of the way.").format(file=name))
        return int(version)

    @asynccontextmanager
    async def transaction(self, *, write: bool) -> AsyncIterator[None]:
        try:
            await (self._when_unlocked("BEGIN IMMEDIATE") if write else self.run("BEGIN"))
            yield
            await self.connection.commit()
        except BaseException:
            await self.connection.rollback()
            raise

    async def _when_unlocked(self, statement: str) -> None:
        """Poll for the write lock. SQLite's own waiting slows to ten tries a second, and misses an import's pauses."""
        patient = f"PRAGMA busy_timeout = {int(LOCK_WAIT_SECONDS * 1000)}"
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                await self.connection.executescript(f"PRAGMA busy_timeout = 0; {statement}; {patient}")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    await self.run(patient)
                    raise
            await asyncio.sleep(0.002)

    async def run(self, sql: str, parameters: Parameters = ()) -> None:
        await self.connection.execute_fetchall(sql, parameters)

    async def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return list(await self.connection.execute_fetchall(sql, parameters))

    async def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = await self.rows(sql, parameters)
        return rows[0][0] if rows else None

    async def info(self) -> ModelInfo:
        return ModelInfo(*(await self.rows('SELECT "order", unit, tokenizer, epoch, scrub_due FROM model'))[0])

    async def scrub(self) -> None:
        """Leave no removed byte in the file or its log. Call it outside a transaction.

        secure_delete is not enough: b-tree pages keep copies of keys that are gone.
        """
        epoch = (await self.info()).epoch
        await self._when_unlocked("VACUUM")
        # A reader makes the checkpoint report "busy" in its result, without raising.
        if await self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StorageProblem(
                _("The text has left every answer, but another program holds the file open, so its bytes go later.")
            )
        await self.run("UPDATE model SET scrub_due = NULL WHERE epoch = ?", (epoch,))
