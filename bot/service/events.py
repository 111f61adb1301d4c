"""Applying messages, edits and deletes from Discord, which may come twice or out of order."""

import asyncio
from collections.abc import Sequence

from bot.messages import FOREVER, Deletion, Message, analyse
from bot.store import rules
from bot.store.messages import Change, Selection


async def apply_events(change: Change, events: Sequence[Message | Deletion]) -> int:
    """Returns how many messages were new or changed. A delete wins wherever it stands."""
    if deleted := {event.key for event in events if isinstance(event, Deletion)}:
        await change.bury([(key, FOREVER) for key in deleted])
        await change.remove(Selection.keys(deleted))
    messages = [event for event in events if isinstance(event, Message)]
    admitted = await rules.admitted(change.database, messages, imported=False)
    relevant = [message for message in messages if message.edited or message.key in admitted]
    if not relevant:
        return 0
    return await change.add(await asyncio.to_thread(analyse, relevant, change.info.unit), admitted)
