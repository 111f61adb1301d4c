"""Loading the background that all servers share, and noticing when the operator changes it."""

import asyncio
import gc
import logging
import sys
from functools import cache
from typing import TYPE_CHECKING

from bot.problems import StorageProblem
from bot.service import snapshots
from bot.service.models import learn_rows
from bot.service.server import Server
from bot.store import imports

if TYPE_CHECKING:
    from bot.language.background import Background

log = logging.getLogger(__name__)


def _starter(*, shared: bool) -> "Background":
    from bot.language.background import Background, starter_background  # imports numba: keep it off the loop

    background = starter_background() if shared else Background.from_starter()
    _exempt_from_collection()
    return background


@cache
def _exempt_from_collection() -> None:
    """Once, for numba's many objects: walking them would stall the event loop all through a long load."""
    gc.freeze()


class SharedBackground:
    """Worker threads read a background without a lock, so a change builds a new one."""

    def __init__(self, store: Server) -> None:
        self.store = store  # the operator's text; only `jiehua learn --background` writes to it
        self._lock = asyncio.Lock()
        self._loaded: Background | None = None
        self._version: tuple[int, int] | None = None
        self._not_in_snapshot = 0  # lines
        self._is_rebuilding = False
        self._fault = ""  # the one last logged

    async def current(self) -> "Background":
        """While a change loads, others answer from the old one. A file that cannot be read stops no server."""
        if self._is_rebuilding and self._loaded is not None:
            return self._loaded
        async with self._lock:
            try:
                if self.store.exists():
                    await self._refresh()
                elif self._version is not None:
                    self._loaded = self._version = None
                self._fault = ""
            except StorageProblem as problem:
                if str(problem) != self._fault:
                    log.error("Answering without changes to the background: %s", problem)
                self._fault = str(problem)
            if self._loaded is None:
                self._loaded = await asyncio.to_thread(_starter, shared=True)
            return self._loaded

    def give_up_for_snapshot(self) -> snapshots.Built | None:
        if self._loaded is None or self._version is None or self._not_in_snapshot < snapshots.WORTH_KEEPING:
            return None
        built = snapshots.Built(self._loaded.corpus, *self._version)
        self._loaded = self._version = None
        return built

    async def _refresh(self) -> None:
        async with self.store.reading() as database:
            version = (await database.info()).epoch, await database.value("SELECT max(seq) FROM message")
            if version == self._version or (self._version and await imports.unfinished(database)):
                return
            self._is_rebuilding = True
            try:
                background = await asyncio.to_thread(_starter, shared=False)
                restored = await snapshots.restore(database, background.corpus, sys.maxsize)
                size = len(background.corpus)
                await learn_rows(database, background.corpus, restored, self.store.service.memory)
                self._not_in_snapshot = len(background.corpus) - size
            finally:
                self._is_rebuilding = False
            self._loaded, self._version = background, version
