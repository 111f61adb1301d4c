"""Applying messages, edits and deletes from Discord, which may come twice or out of order."""

import asyncio
from collections.abc import Sequence

from bot.messages import FOREVER, Deletion, Message, analyse
from bot.store import history, rules
from bot.store.messages import Change, Selection


async def apply_events(change: Change, events: Sequence[Message | Deletion]) -> int:
    """Returns how many messages were new or changed. A delete wins wherever it stands."""
    if deleted := {event.key for event in events if isinstance(event, Deletion)}:
        await change.bury([(key, FOREVER) for key in deleted])
        await change.remove(Selection.keys(deleted))
    messages = [event for event in events if isinstance(event, Message)]
    if any(message.edited for message in messages):
        messages = await _placed(change, messages)
    admitted = await rules.admitted(change.database, messages, imported=False)
    relevant = [message for message in messages if message.edited or message.key in admitted]
    if not relevant:
        return 0
    return await change.add(await asyncio.to_thread(analyse, relevant, change.info.unit), admitted)


async def _placed(change: Change, messages: list[Message]) -> list[Message]:
    """Edits come from every channel, since they may concern a stored message."""
    # An update in an archived thread does not name the thread's channel, which a stored message must keep.
    parents = await history.parents(change.database, [message.key for message in messages if message.edited])
    enabled = await rules.channels(change.database)
    placed = []
    for message in messages:
        parent = message.parent or parents.get(message.key)
        if (parent or message.channel) in enabled:
            placed.append(message._replace(parent=parent))
        elif message.edited > 1:  # an import brought it: its old text goes, and the new is not ours to read
            placed.append(message._replace(text=""))
    return placed
