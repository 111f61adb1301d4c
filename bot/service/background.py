"""Loading the background that all servers share, and noticing when the operator changes it."""

import asyncio
from typing import TYPE_CHECKING

from bot.service.models import row_chunks
from bot.service.server import Server

if TYPE_CHECKING:
    from bot.language.background import Background


def _starter(*, shared: bool) -> "Background":
    from bot.language.background import Background, starter_background  # imports numba: keep it off the loop

    return starter_background() if shared else Background.from_starter()


class SharedBackground:
    """Worker threads read a background without a lock, so a change builds a new one."""

    def __init__(self, store: Server) -> None:
        self.store = store  # the operator's text; only `jiehua learn --background` writes to it
        self._lock = asyncio.Lock()
        self._loaded: Background | None = None
        self._version: tuple[int, int] | None = None

    async def current(self) -> "Background":
        async with self._lock:
            if not self.store.exists():
                if self._loaded is None or self._version is not None:
                    self._loaded, self._version = await asyncio.to_thread(_starter, shared=True), None
                return self._loaded
            async with self.store.reading() as database:
                version = (await database.info()).epoch, await database.value("SELECT max(seq) FROM message")
                importing = await database.value("SELECT 1 FROM import WHERE finished IS NULL")
                if self._loaded is None or (version != self._version and not importing):
                    background = await asyncio.to_thread(_starter, shared=False)
                    async for rows in row_chunks(database, 0):
                        await asyncio.to_thread(background.corpus.learn, rows)
                    self._loaded, self._version = background, version
            return self._loaded
