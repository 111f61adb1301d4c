"""One server's file and models, behind one lock."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bot.messages import Deletion, Message
from bot.problems import StorageProblem
from bot.service.events import apply_events
from bot.service.models import Models
from bot.settings import Settings
from bot.store import rules
from bot.store.database import Database, explained
from bot.store.messages import Change

if TYPE_CHECKING:
    from bot.language.knowledge import Knowledge
    from bot.service.registry import Service

Answer = TypeVar("Answer")

log = logging.getLogger(__name__)

EVENT_BATCH = 2000
MAX_WAITING_EVENTS = 100_000


class Server:
    """Every read, write and answer first commits the events posted before it."""

    def __init__(self, service: "Service", id: str, path: Path, defaults: Settings) -> None:
        self.service, self.id, self.path = service, id, path
        self._defaults = defaults  # the order and unit of a new file
        self.models = Models(service)
        self._lock = asyncio.Lock()
        self._users = 0
        self.last_used = 0.0
        self.has_lost_events = False  # set when the queue overflowed; a history read makes up for it
        self._database: Database | None = None
        self._events: deque[Message | Deletion] = deque()
        self._writer: asyncio.Task[None] | None = None

    def exists(self) -> bool:
        return self._database is not None or self.path.exists()

    def post(self, event: Message | Deletion) -> None:
        """Queue a message, an edit or a delete from Discord. Events commit in order, many at a time."""
        if not self.exists():
            return  # no file, so no channel is enabled
        if len(self._events) >= MAX_WAITING_EVENTS and isinstance(event, Message) and not event.edited:
            self.has_lost_events = True
        else:
            self._events.append(event)
        if self._writer is None or self._writer.done():
            self._writer = self.service.start(self._write_events())

    async def _write_events(self) -> None:
        try:
            while self._events:
                await self.flush()
        except StorageProblem as problem:
            log.error("Server %s keeps %d events waiting: %s", self.id, len(self._events), problem)

    async def flush(self) -> None:
        """Return once all posted events are on disk."""
        if self._events:
            async with self.connected():
                pass

    @asynccontextmanager
    async def connected(self, *, create: bool = False) -> AsyncIterator[Database]:
        """The database, outside any transaction. Without `create`, a missing file reads as an empty one."""
        async with self.exclusive(), self.service.connection_for(self):
            self.last_used = time.monotonic()
            settings, on_disk = self._defaults, create or self.exists()
            try:
                with explained(self.path):
                    if self._database is None:
                        self._database = await Database.open(
                            self.path if on_disk else None, settings.order, settings.unit
                        )
                    await self._commit_events(self._database)
                    yield self._database
            except StorageProblem:
                on_disk = False  # the operator may be about to replace the file
                raise
            finally:
                if not on_disk:
                    await self.disconnect()

    async def _commit_events(self, database: Database) -> None:
        waiting = len(self._events)  # later ones take their turn at the lock, so a flood starves no answer
        while waiting:
            batch = [self._events.popleft() for _ in range(min(waiting, EVENT_BATCH))]
            try:
                with explained(self.path):
                    async with self._changing(database) as change:
                        await apply_events(change, batch)
            except (StorageProblem, asyncio.CancelledError):
                self._events.extendleft(reversed(batch))
                raise
            waiting -= len(batch)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Database]:
        async with self.connected() as database, database.transaction(write=False):
            yield database

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Change]:
        """A transaction. What it removes has left the models when the block ends."""
        async with self.connected(create=True) as database, self._changing(database) as change:
            yield change

    @asynccontextmanager
    async def _changing(self, database: Database) -> AsyncIterator[Change]:
        async with database.transaction(write=True):
            info = await database.info()
            change = Change(database, info, info.epoch)
            yield change
        await self.models.follow(change)

    async def ask(self, question: Callable[["Knowledge"], Answer]) -> Answer:
        """Call a function on the current models, in a worker thread."""
        # Shielded: a caller that gives up must not free the lock while the thread still reads.
        return await asyncio.shield(self.service.start(self._ask(question), quiet=True))

    async def _ask(self, question: Callable[["Knowledge"], Answer]) -> Answer:
        background = await self.service.background.current()
        async with self.connected() as database:
            async with database.transaction(write=False):
                corpus = await self.models.current(database)
                blocked, options = await rules.blocked(database), await rules.options(database)
            return await asyncio.to_thread(
                lambda: question(background.beneath(corpus, tuple(blocked), options.builtin_filter))
            )

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        self._users += 1
        try:
            async with self._lock:
                yield
        finally:
            self._users -= 1

    @property
    def is_in_use(self) -> bool:
        """Whether anyone holds the lock or waits for it."""
        return self._users > 0

    async def disconnect(self) -> None:
        """Close the file. Call it inside `exclusive`."""
        database, self._database = self._database, None
        if database is not None:
            await database.close()

    async def delete(self) -> None:
        """Remove the server's files."""
        async with self.exclusive():
            self._events.clear()
            self.models.unload()
            await self.disconnect()
            with explained(self.path):
                for suffix in ("", "-wal", "-shm"):
                    await asyncio.to_thread(Path(f"{self.path}{suffix}").unlink, missing_ok=True)
