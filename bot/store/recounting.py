"""Removing most of a file. Counting what is left is then quicker than subtracting what goes."""

from bot.messages import FOREVER
from bot.store import messages, ngrams
from bot.store.messages import Change, Selection

_CHUNK = 20_000


async def remove(change: Change, selection: Selection, *, for_good: bool = False) -> int:
    """As `Change.remove`, by whichever way is shorter."""
    database, (condition, parameters) = change.database, selection
    # Listed once, since a phrase is slow to match.
    doomed = [seq for (seq,) in await database.rows(f"SELECT seq FROM message WHERE {condition}", parameters)]
    chunks = [Selection.seqs(doomed[start : start + _CHUNK]) for start in range(0, len(doomed), _CHUNK)]
    if not doomed or 2 * len(doomed) <= await messages.count(database, Selection.everything()):
        return sum([await change.remove(chunk, for_good=for_good) for chunk in chunks])
    for chunk in chunks:
        rows_of = f"FROM message WHERE {chunk.condition}"
        if for_good:
            await database.run(f"REPLACE INTO tombstone SELECT key, {FOREVER} {rows_of}", chunk.parameters)
        await database.run(f"DELETE {rows_of}", chunk.parameters)
    await database.run("DELETE FROM ngram")
    last = 0
    while rows := await messages.read_rows(database, last, _CHUNK):
        await ngrams.count(database, [row.tokens for row in rows], change.info.order, 1)
        last = rows[-1].seq
    change.removed = None
    await change.start_epoch()
    return len(doomed)
