"""The memory budget that all servers' models share."""

import ctypes
import sys
from typing import TYPE_CHECKING

from bot.i18n import _
from bot.problems import Problem

if TYPE_CHECKING:
    from bot.service.models import Models


def return_free_memory() -> None:
    """glibc would keep what each thread has freed, such as a long load's working arrays."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Memory:
    def __init__(self, megabytes: int) -> None:
        self.budget = megabytes << 20
        self.used = 0
        self._sizes: dict[Models, int] = {}  # least recently used first

    def size_of(self, models: "Models") -> int:
        return self._sizes.get(models, 0)

    def record(self, models: "Models", nbytes: int) -> None:
        """Also counts as a use. 0 is for models that have left."""
        self.used += nbytes - self._sizes.pop(models, 0)
        if nbytes:
            self._sizes[models] = nbytes

    def make_room(self, *, slack: float = 0) -> None:
        """Unload the least recently used models, until the rest exceed the budget by at most that share."""
        allowed = self.budget * (1 + slack)
        for models in list(self._sizes) if self.used > allowed else ():
            if not models.is_in_use():
                models.unload()
            if self.used <= allowed:
                break

    def too_large(self) -> Problem:
        text = _(
            "This server's model needs more than the bot's {megabytes} MB of memory: "
            "set a retention period, or ask the operator to raise JIEHUA_MEMORY_MB."
        )
        return Problem(text.format(megabytes=self.budget >> 20))
