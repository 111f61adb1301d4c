"""Keeping a server's models equal to its file, whichever process changed that."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from typing import TYPE_CHECKING

from bot.messages import Deletion, Message
from bot.problems import Problem
from bot.service import snapshots
from bot.service.memory import Memory, return_free_memory
from bot.store.database import Database
from bot.store.messages import Change, Row, read_rows
from bot.store.outdated import outdated_rows

if TYPE_CHECKING:
    from bot.language.corpus import Corpus

QUICK_LOAD = 2000  # messages
_LOAD_CHUNK = 10_000  # larger ones load a little faster, and leave far more memory in fragments
_BUDGET_PER_ROW = 10_000  # bytes; it keeps a chunk in flight to about a tenth of the budget
_LOADING_SLACK = 0.25  # of the budget. A load that fails in the end then leaves that much of the others loaded.
_OVERHEAD = 16 << 10  # bytes of the Python objects around a corpus's arrays
# Less than the models of any natural text take, for each row of the two tables.
_MESSAGE_BYTES, _NGRAM_BYTES = 60, 40


class LongLoad(Exception):
    """More messages are to be learned than a caller in a hurry allows."""


async def row_chunks(database: Database, after: int) -> AsyncIterator[list[Row]]:
    while rows := await read_rows(database, after, _LOAD_CHUNK):
        yield rows
        after = rows[-1].seq


async def learn_rows(
    database: Database, corpus: "Corpus", after: int, memory: Memory, after_chunk: Callable[[], object] = int
) -> None:
    """Each chunk is read while the one before it is learned."""
    size = min(_LOAD_CHUNK, memory.budget // _BUDGET_PER_ROW)
    rows = await read_rows(database, after, size)
    while rows:
        learning = asyncio.ensure_future(asyncio.to_thread(_learn, corpus, rows))
        try:
            rows = await read_rows(database, rows[-1].seq, size) if len(rows) == size else []
        finally:
            await learning
        after_chunk()


def _learn(corpus: "Corpus", rows: list[Row]) -> None:
    corpus.learn(rows)
    if len(rows) > QUICK_LOAD:
        return_free_memory()


async def _least_size(database: Database) -> tuple[int, int]:
    """The number of messages, and a floor under the size of their models."""
    ((messages, ngrams),) = await database.rows("SELECT (SELECT count(*) FROM message), (SELECT count(*) FROM ngram)")
    return messages, messages * _MESSAGE_BYTES + ngrams * _NGRAM_BYTES


class Models:
    """Loaded on the first question, and never by learning alone. Used under the server's lock."""

    def __init__(self, memory: Memory, is_in_use: Callable[[], bool]) -> None:
        self._memory, self.is_in_use = memory, is_in_use
        self.load_turn = asyncio.Lock()
        self._corpus: Corpus | None = None
        self._epoch = self._last_seq = 0
        self._in_snapshot = 0  # messages
        self._withheld: set[int] = set()  # the seqs of messages that left the models before they left the file
        self._bulk: dict[tuple[int, str], float] = {}  # by order and unit: size over least size, after a failed load

    @property
    def nbytes(self) -> int:
        return self._memory.size_of(self)

    def unload(self) -> None:
        self._corpus, self._last_seq, self._withheld = None, 0, set()
        self._in_snapshot = 0
        self._memory.record(self, 0)

    def give_up_for_snapshot(self) -> snapshots.Built | None:
        """Unload the models and hand them over, if they are worth keeping."""
        if self._corpus is None or self._withheld or len(self._corpus) - self._in_snapshot < snapshots.WORTH_KEEPING:
            return None
        built = snapshots.Built(self._corpus, self._epoch, self._last_seq)
        self.unload()
        return built

    async def current(
        self, database: Database, unwritten: Sequence[Message | Deletion] = (), *, quickly: bool = False
    ) -> "Corpus":
        """Learn the rows that are new, and leave out those that `unwritten` events remove.

        Starts afresh if rows left without `follow` hearing of it. Raises LongLoad if that cannot be done `quickly`.
        """
        from bot.language.corpus import Corpus

        info = await database.info()
        newest = await database.value("SELECT seq FROM sqlite_sequence WHERE name = 'message'") or 0
        outdated = await outdated_rows(database, unwritten) if unwritten else []
        withheld = {row.seq for row in outdated}
        if info.epoch != self._epoch or newest < self._last_seq or not self._withheld <= withheld:
            self.unload()
        behind = newest - self._last_seq
        if behind > QUICK_LOAD or self._corpus is None:
            messages, least = await _least_size(database)
            if least * self._bulk.get((info.order, info.unit), 1) > self._memory.budget:
                self.unload()
                raise self._memory.too_large()
            if quickly and min(messages, behind) > QUICK_LOAD:
                raise LongLoad
        if self._corpus is None:
            self._corpus, self._epoch = Corpus(info.order, info.unit), info.epoch
        corpus = self._corpus
        try:
            if not self._last_seq and newest > QUICK_LOAD:
                self._last_seq = await snapshots.restore(database, corpus, self._memory.budget)
                self._in_snapshot = len(corpus)
            if newest > self._last_seq:
                await self._catch_up(database, corpus)
                self._last_seq = newest
            if withheld != self._withheld:
                await asyncio.to_thread(corpus.forget, [row for row in outdated if row.seq not in self._withheld])
                self._withheld = withheld
        except BaseException:
            self.unload()
            raise
        self._memory.record(self, corpus.nbytes + _OVERHEAD)
        self._memory.make_room()
        return corpus

    async def _catch_up(self, database: Database, corpus: "Corpus") -> None:
        def account() -> None:
            self._memory.record(self, corpus.nbytes + _OVERHEAD)
            if self.nbytes > self._memory.budget:
                raise self._memory.too_large()
            self._memory.make_room(slack=_LOADING_SLACK)

        try:
            await learn_rows(database, corpus, self._last_seq, self._memory, account)
        except Problem:
            messages, least = await _least_size(database)
            self._bulk[corpus.words.order, corpus.unit] = self.nbytes * messages / len(corpus) / least
            raise

    async def follow(self, change: Change) -> None:
        """Forget what a committed change removed."""
        if self._corpus is None or change.epoch == change.info.epoch:
            return
        if change.removed is None or change.info.epoch != self._epoch:
            self.unload()
            return
        loaded = [row for row in change.removed if row.seq <= self._last_seq and row.seq not in self._withheld]
        try:
            await asyncio.to_thread(self._corpus.forget, loaded)
        except BaseException:
            self.unload()
            raise
        self._epoch, self._in_snapshot = change.epoch, 0
        self._withheld -= {row.seq for row in change.removed}
