"""Copying a server's file while it is in use, and putting a copy back."""

import asyncio
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from bot.i18n import _
from bot.messages import FOREVER, now
from bot.problems import Problem
from bot.service import forgetting, maintenance
from bot.service.server import Server
from bot.store import history, rules
from bot.store.database import BACKUP_ID, create_folders, create_private, files_of, lock_deadline
from bot.store.faults import Damaged, Locked, explained
from bot.store.messages import Selection


class Restored(NamedTuple):
    messages: int
    still_erased: int  # messages of the backup that were deleted or erased after it was made
    set_aside: str | None  # where a damaged file went


class _Decisions(NamedTuple):
    """What has to stay out, however old the backup is."""

    tombstones: list[Any]
    member_barriers: list[Any]
    cut_offs: dict[int, int]
    suspended: list[rules.Channel]


def place_in(folder: Path, server: Server) -> Path:
    """A backup has the layout of the data folder."""
    return folder / server.path.relative_to(server.service.settings.data)


def leftovers(data: Path) -> list[Path]:
    """Damaged files that were set aside, and drafts of a restore that was killed. No erasure reaches them."""
    patterns = (f"{folder}{name}" for folder in ("", "servers/") for name in ("*.damaged-*", ".partial-*"))
    return sorted(path for pattern in patterns for path in data.glob(pattern))


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """An empty private file of the same name, on the same disk."""
    create_folders(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        create_private(draft := Path(folder, path.name))
        yield draft


def _mark(path: Path) -> None:
    """Its commit also syncs the file, which VACUUM INTO does not."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(f"PRAGMA application_id = {BACKUP_ID}")


async def back_up(server: Server, folder: Path) -> Path:
    """One snapshot, without the bytes of deleted text. The copy appears whole or not at all."""
    target = place_in(folder, server)
    async with server.connected() as database:
        try:
            with _draft_of(target) as draft:
                await database.run("VACUUM INTO ?", (str(draft),))
                await asyncio.to_thread(_mark, draft)
                draft.replace(target)
        except (OSError, sqlite3.OperationalError) as error:
            text = _("{file} cannot be written: name a folder that you may write to, on a disk with room.")
            raise Problem(text.format(file=target)) from error
    return target


def _copy(source: Path, draft: Path) -> None:
    """With its log, if this is a copy of a data folder."""
    if not (source.is_file() and os.access(source, os.R_OK)):
        raise Problem(_("{file} cannot be read: make it readable for this user.").format(file=source))
    for original, copy in zip(files_of(source)[:2], files_of(draft), strict=False):
        if original.exists():
            create_private(copy)
            shutil.copyfile(original, copy)


async def restore(server: Server, folder: Path) -> Restored:
    """The backup is checked first, and is only read. The server's file changes whole or not at all."""
    source = place_in(folder, server)
    with explained(server.path), _draft_of(server.path) as draft:
        await asyncio.to_thread(_copy, source, draft)
        staged = Server(server.service, server.id, draft, server.service.settings)
        try:
            if not draft.stat().st_size or (await maintenance.check(staged)).messages is None:
                text = _("{file} is damaged, or is no backup that this release can read: restore another.")
                raise Problem(text.format(file=source))
            decisions = await _decisions(server)
            still_erased = await _reapply(staged, decisions or _Decisions([], [], {}, []))
            messages = (await maintenance.describe(staged)).messages
        finally:
            async with staged.exclusive():
                await staged.disconnect()
        set_aside = await _set_aside(server) if decisions is None else None
        async with server.exclusive():
            await asyncio.to_thread(_overwrite, server.path, draft)
    await forgetting.scrub_if_due(server, 0)
    return Restored(messages, still_erased, set_aside)


async def _decisions(server: Server) -> _Decisions | None:
    """None if the file is too damaged to tell them."""
    try:
        async with server.reading() as database:
            return _Decisions(
                await database.rows("SELECT key, edited FROM tombstone"),
                await database.rows("SELECT * FROM barrier WHERE scope = 'member'"),
                await rules.cut_offs(database),
                [channel for channel in (await rules.channels(database)).values() if channel.suspended],
            )
    except (Damaged, sqlite3.OperationalError):
        return None


async def _reapply(staged: Server, decisions: _Decisions) -> int:
    async with staged.writing() as change:
        database = change.database
        await change.bury(decisions.tombstones)
        if decisions.member_barriers:
            await database.run("DELETE FROM barrier WHERE scope = 'member'")  # or a lifted opt-out would return
        for barrier in decisions.member_barriers:
            await rules.bar(database, *barrier)
        removed = await change.remove(Selection("edited < (SELECT edited FROM tombstone t WHERE t.key = message.key)"))
        barred = """EXISTS (SELECT 1 FROM barrier WHERE scope = 'member' AND id = author
            AND (time IS NULL OR time BETWEEN start AND stop))"""
        removed += await change.remove(Selection(barred), for_good=True)
        for id, stop in decisions.cut_offs.items() - (await rules.cut_offs(database)).items():
            is_server = id == rules.WHOLE_SERVER
            await rules.bar(database, "server" if is_server else "channel", id, -FOREVER, stop)
            removed += await change.remove(Selection.older_than(stop + 1) if is_server else Selection.channel(id))
        for channel in decisions.suspended:
            await rules.set_channel(database, channel)
            await history.drop(database, channel.id)
            removed += await change.remove(Selection.channel(channel.id))
        await change.start_epoch()
        await forgetting.hasten_scrub(change)
    return removed


async def _set_aside(server: Server) -> str:
    """With its log, so that the next file of that name starts without one."""
    aside = server.path.with_suffix(f".damaged-{now()}")
    async with server.exclusive():
        await server.disconnect()
        for old, new in reversed(list(zip(files_of(server.path), files_of(aside), strict=True))):
            if old.exists():
                old.replace(new)
    return aside.name


def _overwrite(path: Path, draft: Path) -> None:
    """As one ordinary write, which every process that has the file open sees."""
    deadline = lock_deadline()

    def give_up_if_locked(status: int, _remaining: int, _total: int) -> None:
        if status == sqlite3.SQLITE_BUSY and time.monotonic() > deadline:  # Python would try again for ever
            raise Locked(path)

    create_private(path)
    with closing(sqlite3.connect(draft)) as source, closing(sqlite3.connect(path, timeout=0)) as target:
        source.backup(target, progress=give_up_if_locked, sleep=0.01)
