"""Everything that jiehua does, for both front ends.

`Service.server` gives a `Server`. The modules beside this one are its verbs: `learning`,
`forgetting`, `answers` and so on take a server and return plain data.
"""

from bot.service.registry import Service
from bot.service.server import Server

__all__ = ["Server", "Service"]
