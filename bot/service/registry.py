"""All servers of one process, within its limits on open files and memory."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from bot.i18n import _
from bot.problems import Problem
from bot.service import snapshots
from bot.service.background import SharedBackground
from bot.service.memory import Memory, return_free_memory
from bot.service.server import Server
from bot.settings import Settings

Result = TypeVar("Result")

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 64  # each costs a thread and three files
IDLE_SECONDS = 300
LONG_LOADS = 2  # at once; more would only fill the thread pool that answers need
_SERVER_ID = re.compile(r"[\w-]{1,64}")


class Service:
    """Use it as `async with Service(settings) as service`, so that queued events reach the disk."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.memory = Memory(settings.memory_mb)
        self.long_loads = asyncio.Semaphore(LONG_LOADS)
        self.waiting_events = 0  # of all servers
        self._servers: dict[str, Server] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._connected: dict[Server, None] = {}  # least recently used first
        self._busy = asyncio.Semaphore(MAX_CONNECTIONS // 2)
        # The background is cut into words whatever unit the servers use.
        store = Server(self, "background", settings.data / "background.db", replace(settings, unit="word"))
        self.background = SharedBackground(store)

    async def __aenter__(self) -> "Service":
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self.close()

    def server(self, id: int | str) -> Server:
        name = str(id)
        if name not in self._servers:
            if not _SERVER_ID.fullmatch(name):
                raise Problem(_("Name a server by its Discord id, or with up to 64 letters, digits, - and _."))
            self._servers[name] = Server(self, name, self.settings.data / "servers" / f"{name}.db", self.settings)
        return self._servers[name]

    def stored_servers(self, folder: Path | None = None) -> list[Server]:
        """Those that have a file in the data folder, or in a backup of it."""
        paths = sorted(((folder or self.settings.data) / "servers").glob("*.db"))
        return [self.server(path.stem) for path in paths if _SERVER_ID.fullmatch(path.stem)]

    def start(self, work: Coroutine[Any, Any, Result], *, quiet: bool = False) -> "asyncio.Task[Result]":
        """Run work that `close` waits for. Its failure is logged, unless a caller awaits it and asks for `quiet`."""

        def finished(task: "asyncio.Task[Result]") -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not quiet:
                log.error("Background work failed", exc_info=error)

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(finished)
        return task

    @asynccontextmanager
    async def connection_for(self, server: Server) -> AsyncIterator[None]:
        """Leave to use a connection. At most half are busy, so an idle one can always make way."""
        async with self._busy:
            self._connected.pop(server, None)
            self._connected[server] = None
            server.is_in_use = True
            try:
                if len(self._connected) > MAX_CONNECTIONS:
                    await self._disconnect(next(other for other in self._connected if not other.is_in_use))
                yield
            finally:
                server.is_in_use = False

    async def _disconnect(self, server: Server) -> None:
        self._connected.pop(server, None)
        await server.disconnect()

    async def tidy(self) -> None:
        """Retry events that could not be written, and close idle connections. Call it every minute or so."""
        await self._write_events()
        self.memory.make_room()
        for server in list(self._connected):
            if time.monotonic() - server.last_used > IDLE_SECONDS and not (server.is_in_use or server.has_events):
                await self._disconnect(server)
        await asyncio.to_thread(return_free_memory)

    async def close(self) -> None:
        try:
            while self._tasks:
                await asyncio.wait(self._tasks)
            await self._write_events()
            await self._keep_snapshots()
        finally:  # also after a second Ctrl-C: a connection's thread would keep the process alive
            for server in [*self._servers.values(), self.background.store]:
                async with server.exclusive():
                    await server.disconnect()
            self._connected.clear()

    async def _keep_snapshots(self) -> None:
        for server in list(self._servers.values()):
            async with server.exclusive():
                built = server.models.give_up_for_snapshot()
            if built:
                await snapshots.keep(server, built)
        if built := self.background.give_up_for_snapshot():
            await snapshots.keep(self.background.store, built)

    async def _write_events(self) -> None:
        """Side by side, so that one locked file delays no other."""
        await asyncio.gather(
            *(server.write_events(once=True) for server in self._servers.values() if server.has_events)
        )
