"""Describing, checking and reindexing a server's file."""

import os
import sqlite3
from typing import NamedTuple

from bot.i18n import _, ngettext
from bot.problems import StorageProblem
from bot.service.server import Server
from bot.settings import ORDERS, Settings
from bot.store import messages, recount
from bot.store.database import Database, files_of
from bot.store.faults import Damaged
from bot.store.messages import Selection
from bot.store.recount import Progress
from lm.text import TOKENIZER_VERSION, UNITS, Unit


class Description(NamedTuple):
    messages: int
    order: int
    unit: Unit
    bytes: int


class Findings(NamedTuple):
    messages: int | None  # None if they could not be read
    problems: list[str]


async def describe(server: Server) -> Description:
    async with server.reading() as database:
        info = await database.info()
        size = await database.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return Description(await messages.count(database, Selection.everything()), info.order, info.unit, size)


def check_settings(settings: Settings) -> list[str]:
    """What loading them could not tell."""
    problems = [_("{name} is not a setting: .env.example lists them.").format(name=name) for name in settings.unknown]
    nearest = next(folder for folder in (settings.data, *settings.data.absolute().parents) if os.path.exists(folder))  # noqa: PTH110
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK | os.X_OK)):
        text = _("The data folder {folder} cannot be written: make it writable, or set JIEHUA_DATA to one that is.")
        problems.append(text.format(folder=settings.data))
    return problems


async def check(server: Server, progress: Progress = int) -> Findings:
    """Looks at one snapshot, so the bot may go on writing."""
    try:
        async with server.reading() as database:
            findings = await _examine(server, database, progress)
            if os.name == "posix" and any(
                path.stat().st_mode & 0o077 for path in files_of(server.path) if path.exists()
            ):
                text = _("Other users can open {file}: run chmod 600 on it.")
                findings.problems.append(text.format(file=server.path.name))
            return findings
    except StorageProblem as problem:
        return Findings(None, [str(problem)])
    except sqlite3.OperationalError:  # a table or a column is missing
        return Findings(None, [str(Damaged(server.path))])


async def _examine(server: Server, database: Database, progress: Progress) -> Findings:
    singles = await database.value("SELECT (SELECT count(*) FROM model) = 1 AND (SELECT count(*) FROM options) = 1")
    if not singles or await database.value("PRAGMA integrity_check(1)") != "ok":
        raise Damaged(server.path)
    info = await database.info()
    if info.order not in ORDERS or info.unit not in UNITS:
        raise Damaged(server.path)
    found, problems = await recount.recount(database, progress), []
    if info.tokenizer != TOKENIZER_VERSION:
        problems.append(_("The text was cut into words by another release: run `jiehua reindex`."))
    if found.wrong_tokens:
        text = ngettext(
            "The tokens of {count:,} message differ from its text: run `jiehua reindex`.",
            "The tokens of {count:,} messages differ from their text: run `jiehua reindex`.",
            found.wrong_tokens,
        )
        problems.append(text.format(count=found.wrong_tokens))
    if not found.counts_match:
        text = _(
            "The n-gram counts differ from the messages ({counted:,} occurrences stored, {occurrences:,} recounted): "
            "run `jiehua reindex`."
        )
        problems.append(text.format(counted=found.counted, occurrences=found.occurrences))
    return Findings(found.messages, problems)


async def reindex(
    server: Server, order: int | None = None, unit: Unit | None = None, progress: Progress = int
) -> Description:
    """One transaction. What is not given stays as the file has it."""
    async with server.writing() as change:
        await recount.rebuild(change, order or change.info.order, unit or change.info.unit, progress)
    return await describe(server)
