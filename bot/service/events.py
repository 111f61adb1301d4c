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
    messages = await _with_parents(change, messages)
    admitted = await rules.admitted(change.database, messages, imported=False)
    relevant = [message for message in messages if message.edited or message.key in admitted]
    if not relevant:
        return 0
    return await change.add(await asyncio.to_thread(analyse, relevant, change.info.unit), admitted)


async def _with_parents(change: Change, messages: list[Message]) -> list[Message]:
    """An update in an archived thread does not name the thread's channel, which a stored message must keep."""
    unsure = [message.key for message in messages if message.edited and message.parent is None]
    parents = await history.parents(change.database, unsure) if unsure else {}
    return [one._replace(parent=parents[one.key]) if one.key in parents else one for one in messages]
