"""Adding, replacing and removing messages, each time together with their n-gram counts."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from bot.i18n import _
from bot.messages import DAY, FOREVER, Message, Record, now
from bot.problems import Problem
from bot.store import ngrams, stand_ins
from bot.store.database import Database, ModelInfo
from lm.text import tokenize

SCRUB_DELAY = DAY // 2
_REMOVAL_CHUNK = 20_000
_INSERT_SIZES = (1, 8, 64, 512, 2048)  # few, since each connection keeps the statements that it has prepared
_LISTED = "(SELECT value FROM json_each(?))"


class Row(NamedTuple):
    """What the models need of a stored message."""

    seq: int
    author: int | None
    time: int | None
    tokens: str
    spellings: str


_ROW = ", ".join(Row._fields)


class Selection(NamedTuple):
    """Some of a server's messages, as an SQL condition."""

    condition: str
    parameters: tuple[Any, ...] = ()

    @classmethod
    def everything(cls) -> "Selection":
        return cls("1")

    @classmethod
    def keys(cls, keys: Collection[int]) -> "Selection":
        return cls(f"key IN {_LISTED}", (json.dumps(list(keys)),))

    @classmethod
    def seqs(cls, seqs: Collection[int]) -> "Selection":
        return cls(f"seq IN {_LISTED}", (json.dumps(list(seqs)),))

    @classmethod
    def author(cls, author: int) -> "Selection":
        return cls("author = ?", (author,))

    @classmethod
    def channel(cls, channel: int) -> "Selection":
        """With its threads."""
        return cls("channel = ? OR parent = ?", (channel, channel))

    @classmethod
    def imported(cls, import_id: int) -> "Selection":
        return cls("import_id = ?", (import_id,))

    @classmethod
    def containing(cls, phrase: str) -> "Selection":
        units = tokenize(phrase, "char")
        if not units:
            raise Problem(_("Give a phrase with at least one word or character."))
        # The first test is SQLite's own, and spares most rows the call into Python.
        return cls("instr(tokens, ?) AND holds_phrase(tokens, ?)", (max(units, key=len), " ".join(units)))

    @classmethod
    def older_than(cls, time: int) -> "Selection":
        """An undated message is as old as its import."""
        return cls("coalesce(time, (SELECT started FROM import WHERE id = import_id)) < ?", (time,))


class _Known(NamedTuple):
    edited: int
    text: str
    import_id: int | None


@dataclass
class Change:
    """One write transaction. The service reads `removed` afterwards, to keep its models in step."""

    database: Database
    info: ModelInfo
    epoch: int
    removed: list[Row] | None = field(default_factory=list)  # None: so many that reloading is better

    async def add(
        self,
        records: Sequence[Record],
        admitted: Collection[int],
        import_id: int | None = None,
        ready: ngrams.Listed | None = None,
    ) -> int:
        """Learn each message once, in its newest version, and return how many were new or changed.

        A key that is not `admitted` is never added, but an edit to what is stored always applies.
        """
        messages = [record.message for record in records]
        await stand_ins.identify(self.database, messages)
        if superseded := await stand_ins.superseded(self.database, messages):
            records = [record for record in records if record.message.key not in superseded]
        keys = (json.dumps([record.message.key for record in records]),)
        known = {
            key: _Known(*rest)
            for key, *rest in await self.database.rows(
                f"SELECT key, edited, text, import_id FROM message WHERE key IN {_LISTED}", keys
            )
        }
        stored = set(known)
        buried = dict(await self.database.rows(f"SELECT key, edited FROM tombstone WHERE key IN {_LISTED}", keys))
        newest: dict[int, Record] = {}
        seen_again: list[Message] = []
        for record in records:
            key, edited = record.message.key, record.message.edited
            before = known.get(key)
            if edited < buried.get(key, 0) or not (before or key in admitted):
                continue
            # Discord's edit times can step back by a fraction of a millisecond.
            if before is None or (record.text != before.text and edited and edited >= before.edited - 1):
                newest[key] = record
                known[key] = _Known(edited, record.text, import_id)
            elif edited > before.edited or (import_id is None and before.import_id is not None):
                seen_again.append(record.message)
                known[key] = before._replace(edited=max(edited, before.edited))

        if replaced := stored & newest.keys():
            await self.remove(Selection.keys(replaced))
        emptied = [record.message for record in newest.values() if record.message.edited and not record.tokens]
        await self.bury([(message.key, message.edited) for message in emptied])
        learned = [record for record in newest.values() if record.tokens]
        await self._insert(learned, import_id, ready)
        await self._refresh(seen_again, live=import_id is None)
        return len(learned)

    async def _insert(self, records: Sequence[Record], import_id: int | None, ready: ngrams.Listed | None) -> None:
        if not records:
            return
        messages, texts, tokens, spellings = zip(*records, strict=True)
        columns = dict(zip(Message._fields, zip(*messages, strict=True), strict=True))
        columns |= {"import_id": (import_id,) * len(records), "text": texts, "tokens": tokens, "spellings": spellings}
        # sqlite3 takes several times as long to bind None as any other value.
        columns = {name: values for name, values in columns.items() if values.count(None) < len(values)}
        insert, row = f"INSERT INTO message ({', '.join(columns)})", f"({', '.join('?' * len(columns))})"
        rows, left = zip(*columns.values(), strict=True), len(records)
        # Many rows to a statement: each step gives up the GIL, and a busy thread then keeps it for 5 ms.
        while left:
            size = max(size for size in _INSERT_SIZES if size <= left)
            values = [*chain.from_iterable(islice(rows, size))]
            await self.database.run(f"{insert} VALUES {', '.join([row] * size)}", values)
            left -= size
        await ngrams.count(self.database, list(tokens), self.info.order, 1, ready)

    async def _refresh(self, messages: Sequence[Message], *, live: bool) -> None:
        """Note a newer edit time. A message seen on Discord no longer belongs to the import that brought it."""
        if messages:
            adopt = ", import_id = NULL, channel = :channel, parent = :parent" if live else ""
            await self.database.connection.executemany(
                f"UPDATE message SET edited = max(edited, :edited){adopt} WHERE key = :key",
                [message._asdict() for message in messages],
            )

    async def bury(self, versions: Sequence[tuple[int, int]]) -> None:
        """Refuse, from now on, any version of these keys that is older than the given edit time."""
        if versions:
            await self.database.connection.executemany(
                "INSERT INTO tombstone VALUES (?, ?)"
                " ON CONFLICT (key) DO UPDATE SET edited = max(edited, excluded.edited)",
                versions,
            )

    async def remove(self, selection: Selection, *, for_good: bool = False, limit: int = FOREVER) -> int:
        """Forget up to `limit` messages and return how many. `for_good` keeps any source from bringing them back."""
        total = last = 0
        while rows := await read_rows(self.database, last, min(_REMOVAL_CHUNK, limit - total), selection):
            chunk = Selection.seqs([row.seq for row in rows])
            if for_good:
                await self.database.run(
                    f"REPLACE INTO tombstone SELECT key, {FOREVER} FROM message WHERE {chunk.condition}",
                    chunk.parameters,
                )
            await self.database.run(f"DELETE FROM message WHERE {chunk.condition}", chunk.parameters)
            await ngrams.count(self.database, [row.tokens for row in rows], self.info.order, -1)
            total, last = total + len(rows), rows[-1].seq
            if self.removed is not None:
                self.removed += rows
                self.removed = self.removed if len(self.removed) <= _REMOVAL_CHUNK else None
        if total:
            await self.start_epoch()
        return total

    async def start_epoch(self) -> None:
        """Tell other processes that their models are stale, and schedule a scrub."""
        await self.database.run(
            "UPDATE model SET epoch = random(), scrub_due = coalesce(scrub_due, ?)", (now() + SCRUB_DELAY,)
        )
        self.epoch = (await self.database.info()).epoch


async def read_rows(database: Database, after: int, limit: int, selection: Selection | None = None) -> list[Row]:
    """The next messages in the order they were learned."""
    condition, parameters = selection or Selection.everything()
    query = f"SELECT {_ROW} FROM message WHERE seq > ? AND ({condition}) ORDER BY seq LIMIT ?"
    async with database.connection.execute(query, (after, *parameters, limit)) as cursor:
        cursor.row_factory = lambda _cursor, columns: Row._make(columns)  # type: ignore[assignment]
        return list(await cursor.fetchall())  # type: ignore[arg-type]


async def count(database: Database, selection: Selection) -> int:
    return int(await database.value(f"SELECT count(*) FROM message WHERE {selection.condition}", selection.parameters))
