"""Keeping a server's models equal to its file, whichever process changed that."""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from bot.store.database import Database
from bot.store.messages import Change, Row, read_rows

if TYPE_CHECKING:
    from bot.language.corpus import Corpus
    from bot.service.registry import Service

_LOAD_CHUNK = 100_000


async def row_chunks(database: Database, after: int) -> AsyncIterator[list[Row]]:
    while rows := await read_rows(database, after, _LOAD_CHUNK):
        yield rows
        after = rows[-1].seq


class Models:
    """Loaded on the first question, and never by learning alone. Used under the server's lock."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._corpus: Corpus | None = None
        self._epoch = self._last_seq = 0
        self._too_large_in: int | None = None  # the epoch; only a removal can make it fit
        self.nbytes = 0

    def unload(self) -> None:
        self._corpus, self._last_seq, self.nbytes = None, 0, 0

    async def current(self, database: Database) -> "Corpus":
        """Learn the rows that are new. Start afresh if rows left without `follow` hearing of it."""
        from bot.language.corpus import Corpus

        info = await database.info()
        if info.epoch == self._too_large_in:
            raise self._service.too_large()
        if self._corpus is None or info.epoch != self._epoch:
            self.unload()
            self._corpus, self._epoch = Corpus(info.order, info.unit), info.epoch
        corpus = self._corpus
        try:
            async for rows in row_chunks(database, self._last_seq):
                await asyncio.to_thread(corpus.learn, rows)
                self._last_seq, self.nbytes = rows[-1].seq, corpus.nbytes
                if not self._service.make_room(self):
                    self._too_large_in = info.epoch
                    raise self._service.too_large()
        except BaseException:
            self.unload()
            raise
        return corpus

    async def follow(self, change: Change) -> None:
        """Forget what a committed change removed."""
        if self._corpus is None or change.epoch == change.info.epoch:
            return
        corpus, self._corpus = self._corpus, None  # if this is interrupted, the next question reloads
        if change.removed is None or change.info.epoch != self._epoch:
            self.unload()
            return
        await asyncio.to_thread(corpus.forget, [row for row in change.removed if row.seq <= self._last_seq])
        self._corpus, self._epoch = corpus, change.epoch
