"""A large server's models, kept beside its file from one process to the next, since building them takes seconds.

A snapshot is void once a message is removed, and the scrub that follows deletes it.
"""

import asyncio
import os
import shutil
from contextlib import suppress
from typing import IO, TYPE_CHECKING, NamedTuple

from bot.problems import StorageProblem
from bot.store.database import Database, snapshot_of

if TYPE_CHECKING:
    from bot.language.corpus import Corpus
    from bot.service.server import Server

WORTH_KEEPING = 50_000  # messages that the next process would have to learn again
_DISK_MARGIN = 4  # times the snapshot's size must be free


class Built(NamedTuple):
    """Models of a file's messages up to `last_seq`, as they were in that epoch."""

    corpus: "Corpus"
    epoch: int
    last_seq: int


async def _contents(database: Database, last_seq: int) -> list[int]:
    """Tells this file from a copy that went another way within the same epoch."""
    query = "SELECT count(*), coalesce(sum(key % 1000003), 0) FROM message WHERE +seq <= ?"
    return [(await database.info()).epoch, last_seq, *(await database.rows(query, (last_seq,)))[0]]


async def restore(database: Database, empty: "Corpus", budget: int) -> int:
    """Fill a corpus from a snapshot that still holds. Returns the last message in it, or 0."""
    from bot.language import cache, packing

    path = database.path and snapshot_of(database.path)
    if path is None or not path.exists():
        return 0
    stamp = await asyncio.to_thread(cache.models_stamp)
    label = await asyncio.to_thread(cache.read, path, stamp, ("contents", "nbytes"))
    if not label or label["nbytes"] > budget:
        return 0
    contents: list[int] = label["contents"].tolist()
    if contents != await _contents(database, contents[1]):
        return 0
    arrays = await asyncio.to_thread(cache.read, path, stamp)
    if not arrays or arrays["contents"].tolist() != contents:  # another process may have replaced it
        return 0
    await asyncio.to_thread(packing.unpack, arrays, empty)
    return contents[1]


async def keep(server: "Server", built: Built) -> None:
    """Call it when nothing else uses the corpus. Failing costs the next process only time."""
    path = snapshot_of(server.path)
    with suppress(OSError, StorageProblem):
        async with server.connected() as database, database.transaction(write=True, patience=0.2):
            contents = await _contents(database, built.last_seq)
            if contents[0] != built.epoch or shutil.disk_usage(path.parent).free < _DISK_MARGIN * built.corpus.nbytes:
                return
            # Created under the write lock, so any later erasure finds this name and unlinks it, written or not.
            path.unlink(missing_ok=True)
            descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_BINARY", 0), 0o600)
        with os.fdopen(descriptor, "wb") as file:
            await asyncio.to_thread(_write, file, built.corpus, contents)


def _write(file: IO[bytes], corpus: "Corpus", contents: list[int]) -> None:
    import numpy as np

    from bot.language import cache, packing

    arrays = packing.pack(corpus)
    cache.write(
        file, cache.models_stamp(), arrays | {"contents": np.array(contents), "nbytes": np.array(corpus.nbytes)}
    )
