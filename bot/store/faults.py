"""What SQLite and the file system raise, as a cause and its remedy."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bot.i18n import _
from bot.problems import StorageProblem


class Unwritable(StorageProblem):
    """The file is sound and can still be read."""


class Locked(Unwritable):
    def __init__(self, path: Path) -> None:
        text = _("{file} is locked by another program: close that program or wait, then try again.")
        super().__init__(text.format(file=path.name))


class Damaged(StorageProblem):
    def __init__(self, path: Path) -> None:
        text = _("{file} is damaged: restore it with `jiehua restore`, or move it away to start afresh.")
        super().__init__(text.format(file=path.name))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind: type[StorageProblem] = Unwritable
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith("Could not decode"):
            raise Damaged(path) from None  # the error may quote the file
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise Locked(path) from error
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
            text = _("There is no disk space left for {file}: free some, then try again.")
        elif code == sqlite3.SQLITE_IOERR:
            text = _("The disk failed to read or write {file}: check that it is sound and not full.")
        elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY) or isinstance(error, OSError):
            kind = StorageProblem  # a connection that was opened read-only stays so, and must be closed
            text = _("{file} cannot be written: make the data folder writable, or set JIEHUA_DATA to one that is.")
        else:
            raise
        raise kind(text.format(file=path.name)) from error
