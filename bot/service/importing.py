"""Importing files: check all of them, show what they would add, then learn them in short transactions.

    with await check(server, [Upload(name, stream)], Options()) as checked:
        summary = await preview(checked)  # to ask a person; it changes nothing
        summary = await commit(checked, progress)

Whatever fails or is cancelled leaves the server as it was.
"""

import asyncio
import tempfile
import threading
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self, TypeVar

from bot.i18n import _
from bot.importers.entries import Format, Options, Skip
from bot.importers.lineage import Lines
from bot.importers.sources import Upload
from bot.importers.staging import Stage, Tally
from bot.messages import Message
from bot.problems import Problem, StorageProblem
from bot.service import forgetting, learning
from bot.service.server import Server
from bot.store import imports, rules
from bot.store.database import ModelInfo
from bot.store.faults import explained
from bot.store.messages import Selection

__all__ = ["Checked", "Options", "Summary", "Upload", "check", "commit", "listed", "preview", "undo", "undo_abandoned"]

Item = TypeVar("Item")
Progress = Callable[[int, int], None]  # messages done, and in all; called on the event loop

# In characters, and ten more for each message. A larger batch rewrites fewer pages, but holds up the event loop.
BATCH_SIZE = 100_000
BULK_BATCHES = 10  # at once, in a process that has nobody to answer
UNDO_BATCH = 10_000
PAUSE_SECONDS = 0.01  # between transactions, for a bot that polls for the write lock
SAMPLE_SIZE = 5


class Summary(NamedTuple):
    """bot/render/imports.py puts it into words."""

    learned: int  # in a preview: would be
    skipped: dict[Skip, int]
    formats: list[Format]
    without_member: int  # messages with no Discord author, against which no opt-out can be matched
    ignored_files: int
    ambiguous_dates: int  # messages kept without a time
    unreadable_dates: int
    sample: Sequence[str] = ()  # in a preview
    import_id: int | None = None  # once something was learned


@dataclass(frozen=True)
class Checked:
    """Files that were read to their end without a fault. Close it, or use it in a `with` block."""

    server: Server
    name: str
    stage: Stage

    @property
    def is_plain_text(self) -> bool:
        return all(file.format == Format.TEXT for file in self.stage.files)

    def close(self) -> None:
        self.stage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def nameless_file(server: Server) -> IO[bytes]:
    """In the data folder, where the operator expects chat text to be, and gone with the process."""
    folder = server.service.settings.data
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return tempfile.TemporaryFile(dir=folder)


async def check(
    server: Server, inputs: Sequence[Path | Upload], options: Options, on_read: Callable[[int], None] | None = None
) -> Checked:
    """Raises Problem, with the file and line, if any cannot be imported. `on_read` gets bytes, in another thread."""
    await undo_abandoned(server)
    async with server.reading() as database:
        earlier = [Lines(*row) for row in await imports.earlier_lines(database)]
    stage, is_given_up = Stage(options, nameless_file(server)), threading.Event()

    def progress(done: int) -> None:
        if is_given_up.is_set():
            raise asyncio.CancelledError
        if on_read:
            on_read(done)

    try:
        await asyncio.to_thread(stage.read, inputs, earlier, progress)
        for file in stage.files if server is server.service.background.store else ():
            if file.is_chat_export:
                text = _("{file} is a chat export, and every server shares the background: learn it into one server.")
                raise Problem(text.format(file=file.name))
    except BaseException:
        is_given_up.set()
        stage.close()
        raise
    return Checked(server, ", ".join(Path(given.name).name or "." for given in inputs)[:200], stage)


def _summary(stage: Stage, learned: int, skipped: Counter[Skip]) -> Summary:
    return Summary(
        learned,
        dict((stage.skipped + skipped).most_common()),
        list(dict.fromkeys(file.format for file in stage.files)),
        stage.without_member,
        stage.ignored_files,
        sum(file.ambiguous_dates for file in stage.files if stage.date_order(file) is None),
        sum(file.unreadable_dates for file in stage.files),
    )


def _batches(stage: Stage, limit: int) -> Iterator[list[Message]]:
    batch: list[Message] = []
    size = 0
    for block in stage.blocks():
        batch += block
        size += sum(len(message.text) + 10 for message in block)
        if size >= limit:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


async def _one_ahead(items: Iterator[Item]) -> AsyncGenerator[Item, None]:
    """A thread makes the next item while the caller uses this one. SQLite works without the GIL, so both run."""
    worker = ThreadPoolExecutor(1)  # always the same thread: each one that is used keeps a heap of its own
    upcoming = worker.submit(next, items, None)
    try:
        while (item := await asyncio.wrap_future(upcoming)) is not None:
            upcoming = worker.submit(next, items, None)
            yield item
    finally:
        worker.shutdown(wait=False)


async def preview(checked: Checked) -> Summary:
    learned, skipped, sample = 0, Counter[Skip](), list[str]()
    with closing(Tally()) as tally:

        def first_seen(messages: list[Message]) -> list[Message]:
            return [message for message in messages if not tally.times_before(message.key)]

        async with aclosing(_one_ahead(_batches(checked.stage, BATCH_SIZE))) as batches:
            async for messages in batches:
                async with checked.server.reading() as database:
                    admitted = await rules.admitted(database, messages, imported=True)
                    known = await imports.known(database, messages)
                allowed = [message for message in messages if message.key in admitted]
                new = await asyncio.to_thread(first_seen, [message for message in allowed if message.key not in known])
                learned += len(new)
                skipped.update({Skip.BARRED: len(messages) - len(allowed), Skip.KNOWN: len(allowed) - len(new)})
                sample += [message.text for message in new[: SAMPLE_SIZE - len(sample)]]
    return _summary(checked.stage, learned, skipped)._replace(sample=sample)


@asynccontextmanager
async def _claim(server: Server) -> AsyncIterator[str]:
    with explained(server.path), imports.claiming(server.path.parent) as claim:
        yield claim


def _busy() -> Problem:
    return Problem(_("Another import is running on this server: try again when it has finished."))


async def commit(checked: Checked, progress: Progress | None = None, *, in_bulk: bool = False) -> Summary:
    """Others may write between its transactions. One import at a time runs on a server."""
    server, stage = checked.server, checked.stage
    if not stage.messages:
        return _summary(stage, 0, Counter())
    await undo_abandoned(server)
    async with _claim(server) as claim:
        try:
            async with server.writing() as change:
                if await imports.unfinished(change.database):
                    raise _busy()
                id = await imports.begin(change.database, checked.name, claim)
            return await _learn_all(checked, id, change.info, BATCH_SIZE * (BULK_BATCHES if in_bulk else 1), progress)
        except BaseException:
            with suppress(StorageProblem):  # then it stays marked as unfinished, and is undone later
                async with server.reading() as database:
                    begun = await imports.claimed_by(database, claim)
                if begun is not None:
                    await _remove(server, begun, claim)
            raise


async def _learn_all(checked: Checked, id: int, info: ModelInfo, limit: int, progress: Progress | None) -> Summary:
    server, stage = checked.server, checked.stage
    learned, skipped = 0, Counter[Skip]()
    ready = (learning.tokenise_cleaned(messages, info) for messages in _batches(stage, limit))
    async with aclosing(_one_ahead(ready)) as batches:
        async for batch in batches:
            async with server.writing() as change:
                if not await imports.exists(change.database, id):
                    raise Problem(_("This server's data was deleted during the import: start it again."))
                added = await learning.add_batch(change, batch, id)
            learned += added.learned
            skipped.update({Skip.BARRED: added.barred, Skip.NO_WORDS: added.empty, Skip.KNOWN: added.known})
            if progress:
                progress(learned + skipped.total(), stage.messages)
            await asyncio.sleep(PAUSE_SECONDS)
    async with server.writing() as change:
        await (imports.finish(change.database, id, stage.new_lines) if learned else imports.drop(change.database, id))
    return _summary(stage, learned, skipped)._replace(import_id=id if learned else None)


async def listed(server: Server) -> list[imports.Import]:
    await undo_abandoned(server)
    async with server.reading() as database:
        return await imports.listed(database)


async def undo(server: Server, id: int) -> int:
    """Forget what an import added, and return how many messages that was. No byte of them stays in the files."""
    await undo_abandoned(server)
    async with server.reading() as database:
        if not (0 < id < 1 << 63 and await imports.exists(database, id)):
            raise Problem(_("There is no import {id} on this server: `jiehua imports` lists them.").format(id=id))
    async with _claim(server) as claim:
        async with server.writing() as change:
            if await imports.unfinished(change.database):
                raise _busy()
            await imports.reopen(change.database, id, claim)
        return await _remove(server, id, claim)


async def undo_abandoned(server: Server) -> int:
    """Undo the imports that a dead process left unfinished, and return how many messages went."""
    if not server.exists():
        return 0
    async with server.reading() as database:
        unfinished = await imports.unfinished(database)
    removed = 0
    for id in unfinished:
        async with _claim(server) as claim:
            async with server.writing() as change:  # under the write lock, its owner cannot finish meanwhile
                claims = await imports.unfinished(change.database)
                if id not in claims or imports.is_held(server.path.parent, claims[id]):
                    continue
                await imports.reopen(change.database, id, claim)
            removed += await _remove(server, id, claim)
    return removed


async def _remove(server: Server, id: int, claim: str) -> int:
    removed, is_done = 0, False
    while not is_done:
        async with server.writing() as change:
            await imports.reopen(change.database, id, claim)
            gone = await change.remove(Selection.imported(id), limit=UNDO_BATCH)
            removed += gone
            if is_done := gone < UNDO_BATCH:
                await imports.drop(change.database, id)
                await change.database.run("UPDATE model SET scrub_due = 0")
        await asyncio.sleep(PAUSE_SECONDS)
    await forgetting.scrub_if_due(server, 0)
    return removed
