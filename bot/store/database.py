"""Opening a server's file: its permissions, its migrations and its transactions."""

import asyncio
import os
import sqlite3
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import aiosqlite

from bot.i18n import _
from bot.problems import StorageProblem
from lm.text import TOKENIZER_VERSION, Unit, in_characters

APPLICATION_ID = 0x6A696568  # "jieh"
BACKUP_ID = 0x6A696562  # "jieb": a backup, until jiehua first opens it
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
LOCK_WAIT_SECONDS = 10.0

Parameters = Sequence[Any] | Mapping[str, Any]


class ModelInfo(NamedTuple):
    order: int
    unit: Unit
    tokenizer: int
    epoch: int
    scrub_due: int | None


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
    lines = (" ".join(in_characters(line.split(" "))) for line in tokens.split("\n"))
    return any(f" {phrase} " in f" {line} " for line in lines)


def lock_deadline() -> float:
    """When to give up on a lock that is wanted now, on the clock of time.monotonic."""
    return time.monotonic() + LOCK_WAIT_SECONDS


def files_of(path: Path) -> list[Path]:
    """A database, its write-ahead log and its snapshot. Only the first is always there."""
    return [*(Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")), snapshot_of(path)]


def snapshot_of(path: Path) -> Path:
    return Path(f"{path}-models")


def create_folders(path: Path) -> None:
    """Those that a file there needs, each for its owner only."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)


def create_private(path: Path) -> None:
    create_folders(path)
    # Only a new file is opened here: closing any descriptor drops SQLite's locks on an open one.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600))


def _refuse_foreign_log(path: Path) -> None:
    """SQLite would replay any log that it finds into a backup that was copied here."""
    if not Path(f"{path}-wal").exists():
        return
    # "immutable" reads the file alone. An error means a header that only the log completes, so no backup.
    address = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as alone:
        if alone.execute("PRAGMA application_id").fetchone() == (BACKUP_ID,):
            text = _("{file} is a backup, beside the log of the file it replaced: delete {file}-wal and {file}-shm.")
            raise StorageProblem(text.format(file=path.name))


def _identity(path: Path | None) -> int | None:
    return path.stat().st_ino if path and path.exists() else None


class Database:
    def __init__(self, connection: aiosqlite.Connection, path: Path | None) -> None:
        self.connection, self.path = connection, path
        self._identity = _identity(path)

    @classmethod
    async def open(cls, path: Path | None, order: int, unit: Unit) -> "Database":
        """Open a file, creating it with that order and unit if need be. None gives an empty store in memory."""
        if path is not None:
            await asyncio.to_thread(create_private, path)
            await asyncio.to_thread(_refuse_foreign_log, path)
        connection = await aiosqlite.connect(path or ":memory:", isolation_level=None, timeout=LOCK_WAIT_SECONDS)
        database = cls(connection, path)
        try:
            await database._prepare(path.name if path else "", order, unit)
        except BaseException:
            await database.close()
            raise
        return database

    @property
    def has_moved(self) -> bool:
        """Whether the file was deleted, renamed or replaced since it was opened."""
        return _identity(self.path) != self._identity

    async def close(self) -> None:
        try:
            with suppress(sqlite3.Error, OSError):
                if self.has_moved:  # SQLite would leave its log behind, for the next file of that name to replay
                    await self.connection.executescript("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            await self.connection.close()

    async def _prepare(self, name: str, order: int, unit: Unit) -> None:
        version, application = await self._version(name)
        await self.connection.create_function("holds_phrase", 2, _holds_phrase, deterministic=True)
        if application == BACKUP_ID:  # before there is a log. The new epoch keeps any loaded model from being reused.
            async with self.transaction(write=True):
                await self.run("UPDATE model SET epoch = random()")
                await self.run(f"PRAGMA application_id = {APPLICATION_ID}")
        await self.run("PRAGMA page_size = 8192")  # of a new file: n-grams go in a fifth faster than with 4096
        await self._when_unlocked("PRAGMA journal_mode = WAL")
        # temp_store: VACUUM would otherwise copy the chat to the system's temp folder, outside an encrypted volume.
        await self.connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY"
        )
        if version == len(MIGRATIONS):
            return
        async with self.transaction(write=True):
            version, application = await self._version(name)  # another process may have been quicker
            for migration in MIGRATIONS[version:]:
                for statement in _statements(await asyncio.to_thread(migration.read_text, "utf-8")):
                    await self.run(statement)
            if version == 0:
                await self._drop_snapshot()  # of a file that was deleted by hand
                await self.run("INSERT INTO model VALUES (?, ?, ?, random(), NULL)", (order, unit, TOKENIZER_VERSION))
            await self.run(f"PRAGMA application_id = {APPLICATION_ID}")
            await self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    async def _version(self, name: str) -> tuple[int, int]:
        ((version, application, tables),) = await self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if application not in (APPLICATION_ID, BACKUP_ID) and (tables or version):
            raise StorageProblem(_("{file} is not a jiehua database: move it out of the way.").format(file=name))
        if version > len(MIGRATIONS):
            raise StorageProblem(_("{file} is from a newer release: upgrade jiehua to open it.").format(file=name))
        return version, application

    @asynccontextmanager
    async def transaction(self, *, write: bool, patience: float | None = None) -> AsyncIterator[None]:
        """`patience` is how many seconds to wait for the write lock, if not the usual."""
        try:
            await (self._when_unlocked("BEGIN IMMEDIATE", patience) if write else self.run("BEGIN"))
            yield
            await self.connection.commit()
        except BaseException:
            await self.connection.rollback()
            raise

    async def _when_unlocked(self, statement: str, patience: float | None = None) -> None:
        """Poll for the write lock. SQLite's own waiting slows to ten tries a second, and misses an import's pauses."""
        patient = f"PRAGMA busy_timeout = {int(LOCK_WAIT_SECONDS * 1000)}"
        deadline = lock_deadline() if patience is None else time.monotonic() + patience
        try:
            while True:
                try:
                    await self.connection.executescript(f"PRAGMA busy_timeout = 0; {statement}; {patient}")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                await asyncio.sleep(0.002)
        except BaseException:
            await self.run(patient)
            raise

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

    async def _drop_snapshot(self) -> None:
        if self.path is not None:
            await asyncio.to_thread(snapshot_of(self.path).unlink, missing_ok=True)

    async def scrub(self) -> None:
        """Leave no removed byte in the file, its log or its snapshot. Call it outside a transaction.

        secure_delete is not enough: b-tree pages keep copies of keys that are gone.
        """
        epoch = (await self.info()).epoch
        await self._drop_snapshot()
        await self._when_unlocked("VACUUM")
        # A reader makes the checkpoint report "busy" in its result, without raising.
        if await self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise StorageProblem(
                _("The text has left every answer, but another program holds the file open, so its bytes go later.")
            )
        await self.run("UPDATE model SET scrub_due = NULL WHERE epoch = ?", (epoch,))
