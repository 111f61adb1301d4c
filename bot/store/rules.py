"""What a server has decided: which channels are learned, what is barred, and what is blocked."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from bot.messages import DAY, FOREVER, Message, now
from bot.store.database import Database

Scope = Literal["member", "channel", "server"]
WHOLE_SERVER = 0


class Options(NamedTuple):
    audience_role: int | None  # the role that gates the server, where not everyone can read
    retention_days: int | None
    builtin_filter: bool
    joined: bool  # whether the bot has ever been in the server
    removed_at: int | None  # when the bot was removed from the server
    report_channel: int | None  # where to say that the history has been read
    report_language: str | None


class Channel(NamedTuple):
    id: int
    since: int
    suspended: str | None = None
    stopped: bool = False


class Chime(NamedTuple):
    channel: int
    chance: float
    cooldown_seconds: int


async def options(database: Database) -> Options:
    return Options(*(await database.rows(f"SELECT {', '.join(Options._fields)} FROM options"))[0])


async def set_options(database: Database, **changes: int | str | None) -> None:
    assignments = ", ".join(f"{name} = ?" for name in Options._fields)
    await database.run(f"UPDATE options SET {assignments}", (await options(database))._replace(**changes))  # type: ignore[arg-type]


async def channels(database: Database) -> dict[int, Channel]:
    return {row[0]: Channel(*row) for row in await database.rows("SELECT id, since, suspended, stopped FROM channel")}


async def set_channel(database: Database, channel: Channel) -> None:
    await database.run("REPLACE INTO channel VALUES (?, ?, ?, ?)", channel)


async def drop_channel(database: Database, channel: int) -> None:
    await database.run("DELETE FROM channel WHERE id = ?", (channel,))


async def chimes(database: Database) -> dict[int, Chime]:
    return {row[0]: Chime(*row) for row in await database.rows("SELECT channel, chance, cooldown_seconds FROM chime")}


async def set_chime(database: Database, chime: Chime) -> None:
    await database.run("REPLACE INTO chime VALUES (?, ?, ?)", chime)
    await database.run("DELETE FROM chime WHERE chance = 0")


async def blocked(database: Database) -> dict[str, str]:
    """Each blocked phrase, folded, with how it was typed."""
    return dict(await database.rows("SELECT folded, typed FROM blocked"))


async def block(database: Database, phrases: Mapping[str, str]) -> None:
    await database.connection.executemany("INSERT OR IGNORE INTO blocked VALUES (?, ?)", phrases.items())


async def unblock(database: Database, folded: Iterable[str]) -> None:
    await database.connection.executemany("DELETE FROM blocked WHERE folded = ?", [(phrase,) for phrase in folded])


async def bar(database: Database, scope: Scope, id: int, start: int, stop: int = FOREVER) -> None:
    """Keep out what is written from `start` to `stop`. A pause or an opt-out has no stop until it is lifted."""
    await database.run("REPLACE INTO barrier VALUES (?, ?, ?, ?)", (scope, id, start, stop))


async def lift(database: Database, scope: Scope, id: int, time: int) -> None:
    """End a pause or an opt-out. What was written meanwhile stays out."""
    await database.run(
        "UPDATE OR REPLACE barrier SET stop = ? WHERE scope = ? AND id = ? AND stop = ?", (time, scope, id, FOREVER)
    )


async def is_barred(database: Database, scope: Scope, id: int) -> bool:
    """Whether a pause or an opt-out is in force."""
    query = "SELECT 1 FROM barrier WHERE scope = ? AND id = ? AND stop = ?"
    return bool(await database.value(query, (scope, id, FOREVER)))


async def cut_offs(database: Database) -> dict[int, int]:
    """For the whole server and for each channel, the time up to which its history was forgotten for good."""
    query = "SELECT id, max(stop) FROM barrier WHERE scope != 'member' AND start = ? GROUP BY id"
    return dict(await database.rows(query, (-FOREVER,)))


async def admitted(database: Database, messages: Sequence[Message], *, imported: bool) -> set[int]:
    """The keys of the messages that may be learned.

    Members' choices and the retention period bind every source. Enabled channels, pauses and
    a moderator's cut-offs bind what comes from Discord, since an import is a decision of its own.
    """
    spans: dict[tuple[Scope, int | None], list[tuple[int, int]]] = {}
    for scope, id, start, stop in await database.rows(
        "SELECT scope, id, start, stop FROM barrier WHERE scope != 'member' OR id IN (SELECT value FROM json_each(?))",
        (json.dumps(list({message.author for message in messages})),),
    ):
        spans.setdefault((scope, id), []).append((start, stop))
    days = (await options(database)).retention_days
    oldest = now() - days * DAY if days else -FOREVER
    enabled = {} if imported else await channels(database)

    def barred(time: int | None, *targets: tuple[Scope, int | None]) -> bool:
        found: Iterable[tuple[int, int]] = (span for target in targets for span in spans.get(target, ()))
        return any(time is None or start <= time <= stop for start, stop in found)

    def admits(message: Message) -> bool:
        time = message.time
        if (time is not None and time < oldest) or (spans and barred(time, ("member", message.author))):
            return False
        if imported:
            return True
        home = enabled.get(message.parent or message.channel or 0)
        if home is None or home.suspended or home.stopped or (time or 0) < home.since:
            return False
        return not (
            spans and barred(time, ("server", WHOLE_SERVER), ("channel", home.id), ("channel", message.channel))
        )

    return {message.key for message in messages if admits(message)}
