"""One server's file and models, behind one lock."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.messages import Deletion, Message
from bot.problems import StorageProblem
from bot.service.events import apply_events
from bot.service.models import LongLoad, Models
from bot.settings import Settings
from bot.store import rules
from bot.store.database import Database, files_of, lock_deadline
from bot.store.faults import Locked, Unwritable, explained
from bot.store.messages import Change

if TYPE_CHECKING:
    from bot.language.knowledge import Knowledge
    from bot.service.registry import Service

Answer = TypeVar("Answer")

log = logging.getLogger(__name__)

EVENT_BATCH = 2000
MAX_WAITING_EVENTS = 100_000  # and twice as many for edits and deletes
MAX_WAITING_IN_ALL = 300_000  # past this, each server keeps only its few
FEW_EVENTS = 200
RETRY_SECONDS = 5
_TRY_SECONDS = 0.05  # the longest that readers queue behind one try for another process's write lock


class Server:
    """Every write first commits the events posted before it. So does every read, unless the file cannot be written."""

    def __init__(self, service: "Service", id: str, path: Path, defaults: Settings) -> None:
        self.service, self.id, self.path = service, id, path
        self._defaults = defaults  # the order and unit of a new file
        self.models = Models(service.memory, lambda: self.is_in_use)
        self._lock = asyncio.Lock()
        self._write_turn = asyncio.Lock()  # keeps writers in order while they let readers pass
        self.is_in_use = False  # of its connection and models; not while it only waits for leave to use them
        self.last_used = 0.0
        self.has_lost_events = False  # set when the queue overflowed; a history read makes up for it
        self._database: Database | None = None
        self._events: deque[Message | Deletion] = deque()  # each stays until it is committed
        self._writer: asyncio.Task[None] | None = None
        self._retry_at = 0.0

    def exists(self) -> bool:
        with explained(self.path):
            return self.path.exists()

    # Events

    def post(self, event: Message | Deletion) -> None:
        """Queue a message, an edit or a delete from Discord. Events commit in order, many at a time."""
        if not (self._events or self.exists()):
            return  # no file, so no channel is enabled
        room = MAX_WAITING_EVENTS if self.service.waiting_events < MAX_WAITING_IN_ALL else FEW_EVENTS
        is_new = isinstance(event, Message) and not event.edited
        if len(self._events) >= (room if is_new else 2 * room):
            self.has_lost_events = True
        else:
            self._events.append(event)
            self.service.waiting_events += 1
        if (self._writer is None or self._writer.done()) and time.monotonic() >= self._retry_at:
            self._writer = self.service.start(self.write_events())

    async def write_events(self, *, once: bool = False) -> None:
        """Until none is left, or those posted so far. If they cannot be written, that is logged and they wait."""
        try:
            await self.flush()
            while self._events and not once:
                await self.flush()
            self._retry_at = 0.0
        except StorageProblem as problem:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            log.error("Server %s has %d events that are not written yet: %s", self.id, len(self._events), problem)

    @property
    def has_events(self) -> bool:
        return bool(self._events)

    async def flush(self) -> None:
        """Return once all posted events are on disk."""
        if self._events:
            async with self._when_writable(lambda database: nullcontext(), create=False):
                pass

    async def _commit_events(self, database: Database) -> None:
        waiting, size = len(self._events), EVENT_BATCH  # later ones take their turn, so a flood starves no answer
        while waiting:
            size = min(size, waiting)
            try:
                with explained(self.path):
                    async with self._changing(database) as change:
                        await apply_events(change, list(islice(self._events, size)))
            except StorageProblem:
                raise
            except Exception as error:
                if size > 1:  # close in on the event that fails, and save the others
                    size //= 2
                    continue
                log.error("Server %s dropped event %d: %s", self.id, self._events[0].key, type(error).__name__)
                self.has_lost_events = True
            self._drop_events(size)
            waiting, size = waiting - size, min(2 * size, EVENT_BATCH)

    def _drop_events(self, number: int) -> None:
        for _event in range(number):
            self._events.popleft()
        self.service.waiting_events -= number

    # The file

    @asynccontextmanager
    async def _opened(self, *, create: bool) -> AsyncIterator[Database]:
        async with self.exclusive(), self.service.connection_for(self):
            self.last_used = time.monotonic()
            try:
                with explained(self.path):
                    if self._database is not None and self._database.has_moved:
                        await self._let_go()
                    if self._database is None:
                        path = self.path if create or self.exists() else None
                        self._database = await Database.open(path, self._defaults.order, self._defaults.unit)
                    yield self._database
            except StorageProblem as problem:
                # The operator may be about to replace a damaged file. On a full disk, though, none would open again.
                if not isinstance(problem, Unwritable):
                    await self._let_go()
                raise
            finally:
                if self._database is not None and self._database.path is None:
                    await self._let_go()

    async def _let_go(self) -> None:
        self.models.unload()
        await self.disconnect()

    @asynccontextmanager
    async def connected(self, *, create: bool = False) -> AsyncIterator[Database]:
        """The database, outside any transaction. Without `create`, a missing file reads as an empty one."""
        async with self._opened(create=create) as database:
            with suppress(Unwritable):
                await self._commit_events(database)
            yield database

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Database]:
        async with self.connected() as database, database.transaction(write=False):
            yield database

    def writing(self) -> AbstractAsyncContextManager[Change]:
        """A transaction. What it removes has left the models when the block ends."""
        return self._when_writable(self._changing, create=True)

    @asynccontextmanager
    async def _when_writable(
        self, begin: Callable[[Database], AbstractAsyncContextManager[Answer]], *, create: bool
    ) -> AsyncIterator[Answer]:
        deadline = lock_deadline()
        async with self._write_turn:
            while True:
                async with AsyncExitStack() as held:
                    try:
                        database = await held.enter_async_context(self._opened(create=create))
                        with explained(self.path):
                            await self._commit_events(database)
                            begun = await held.enter_async_context(begin(database))
                    except Locked:
                        if time.monotonic() > deadline:
                            raise
                    else:
                        yield begun
                        return

    @asynccontextmanager
    async def _changing(self, database: Database) -> AsyncIterator[Change]:
        async with database.transaction(write=True, patience=_TRY_SECONDS):
            info = await database.info()
            change = Change(database, info, info.epoch)
            yield change
        await self.models.follow(change)

    def exclusive(self) -> AbstractAsyncContextManager[None]:
        return self._lock

    async def disconnect(self) -> None:
        """Close the file. Call it inside `exclusive`, or when the server is not in use."""
        database, self._database = self._database, None
        if database is not None:
            await database.close()

    async def delete(self) -> None:
        """Remove the server's files."""
        async with self.exclusive():
            await self._let_go()
            with explained(self.path):
                for path in files_of(self.path):
                    await asyncio.to_thread(path.unlink, missing_ok=True)
            self._drop_events(len(self._events))

    # Answers

    async def ask(self, question: Callable[["Knowledge"], Answer]) -> Answer:
        """Call a function on the current models, in a worker thread."""
        given_up = asyncio.Event()
        try:
            # Shielded: a caller that gives up must neither free the lock under the thread nor undo a long load.
            return await asyncio.shield(self.service.start(self._ask(question, given_up), quiet=True))
        finally:
            given_up.set()

    async def _ask(self, question: Callable[["Knowledge"], Answer], given_up: asyncio.Event) -> Answer:
        with suppress(LongLoad):
            return await self._answer(question, given_up, quickly=True)
        # The wait for a turn holds neither the lock nor a connection, and one server takes one turn only.
        async with self.models.load_turn, self.service.long_loads:
            return await self._answer(question, given_up, quickly=False)

    async def _answer(
        self, question: Callable[["Knowledge"], Answer], given_up: asyncio.Event, *, quickly: bool
    ) -> Answer:
        background = await self.service.background.current()
        async with self._opened(create=False) as database:
            unwritten: list[Message | Deletion] = []
            try:
                await self._commit_events(database)
            except Unwritable:
                unwritten = list(self._events)
            async with database.transaction(write=False):
                corpus = await self.models.current(database, unwritten, quickly=quickly)
                blocked, options = await rules.blocked(database), await rules.options(database)
            if given_up.is_set():
                raise asyncio.CancelledError
            return await asyncio.to_thread(
                lambda: question(background.beneath(corpus, tuple(blocked), options.builtin_filter))
            )
