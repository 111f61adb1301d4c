"""`jiehua learn`, and `jiehua imports`, which lists imports and undoes one."""

import argparse
import asyncio
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from bot.i18n import _, ngettext
from bot.importers.entries import DateOrder, Format, Options
from bot.problems import Problem
from bot.render.styles import TERMINAL
from bot.service import Server, Service
from bot.store.faults import explained
from bot.terminal.console import Commands, add_command, report, warn
from bot.terminal.interaction import confirm, progress_bar

if TYPE_CHECKING:
    from tqdm import tqdm

    from bot.service.importing import Checked, Summary, Upload


def register(commands: Commands) -> None:
    parser = add_command(commands, "learn", _("learn from plain text, tables or chat exports"), _learn)
    parser.add_argument("files", nargs="+", metavar="FILE", help=_("a file, gzip, zip or folder; - is standard input"))
    parser.add_argument("--background", action="store_true", help=_("add to the background that all servers share"))
    parser.add_argument("--dry-run", action="store_true", help=_("show counts and a sample, and learn nothing"))
    parser.add_argument("--yes", "-y", action="store_true", help=_("confirm that every member may read the text"))
    formats = [str(format) for format in Format]
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=formats,
        metavar="NAME",
        help=_("one of {formats} (default: by content)").format(formats=", ".join(formats)),
    )
    parser.add_argument("--column", metavar="NAME", help=_("the column or key that holds the text, or its number"))
    parser.add_argument("--encoding", metavar="NAME", help=_("such as utf-8, gb18030 or big5 (default: by content)"))
    parser.add_argument(
        "--chat", action="append", default=[], metavar="NAME", help=_("a chat to take, by name or id; may be repeated")
    )
    parser.add_argument("--dates", choices=get_args(DateOrder), help=_("how to read a date such as 01/02/2024"))

    parser = add_command(commands, "imports", _("list imports, or undo one"), _imports)
    parser.add_argument("--undo", type=int, metavar="ID", help=_("forget what this import added"))
    parser.add_argument("--background", action="store_true", help=_("those of the background"))


def _server(service: Service, arguments: argparse.Namespace) -> Server:
    if arguments.background and arguments.server != "local":
        raise Problem(_("The background belongs to no server: give --background or --server, not both."))
    return service.background.store if arguments.background else service.server(arguments.server)


@contextmanager
def _waiting_for_input() -> Iterator[None]:
    """asyncio's Ctrl-C only cancels a task, which does not end a blocking read."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _tuned_for_bulk() -> Iterator[None]:
    """An import makes millions of tuples and no cycles, so collecting would only take time.

    After each statement SQLite's thread needs the GIL, which the tokenising thread would keep for 5 ms.
    """
    interval = sys.getswitchinterval()
    gc.disable()
    sys.setswitchinterval(interval / 10)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.enable()


def _standard_input(server: Server, stack: ExitStack) -> "Upload":
    from bot.service.importing import Upload, nameless_file

    # A full disk fails the closing too, which tries the write again.
    with explained(server.path), ExitStack() as until_copied, _waiting_for_input():
        copy = until_copied.enter_context(nameless_file(server))
        while copy.tell() <= Options().max_unpacked and (data := sys.stdin.buffer.read(1 << 20)):
            copy.write(data)
        copy.seek(0)
        stack.push(until_copied.pop_all())
    return Upload(_("standard input"), copy)


async def _learn(service: Service, arguments: argparse.Namespace) -> None:
    from bot.service import importing

    server = _server(service, arguments)
    named = Format(arguments.format) if arguments.format else None
    options = Options(named, arguments.column, arguments.encoding, tuple(arguments.chat), arguments.dates)
    with ExitStack() as stack:
        stack.enter_context(_tuned_for_bulk())
        inputs = [
            _standard_input(server, stack) if name == "-" else Path(name) for name in dict.fromkeys(arguments.files)
        ]
        with progress_bar(_("Checking"), _size_of(inputs), "B") as bar:
            checked = await importing.check(server, inputs, options, lambda done: _move(bar, done))
        stack.enter_context(checked)
        if arguments.dry_run:
            _report(arguments, server, await importing.preview(checked))
            return
        if server.id.isdecimal() and not arguments.yes:
            await _confirm(arguments, checked)
        _report(arguments, server, await _commit(checked))


async def _commit(checked: "Checked") -> "Summary":
    from bot.service import importing

    reached, total = 0, checked.stage.messages

    def progress(done: int, _total: int) -> None:
        nonlocal reached
        reached = done
        _move(bar, done)

    with progress_bar(_("Learning"), total) as bar:
        work = asyncio.create_task(importing.commit(checked, progress, in_bulk=True))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:  # undoing takes about as long as learning did, so say so first
            if not work.cancel():
                return work.result()
            bar.close()
            text = _("{files}: interrupted after {reached} of {total} messages. Undoing them…")
            warn(text.format(files=checked.name, reached=f"{reached:,}", total=f"{total:,}"))
            await asyncio.wait([work])
            warn(_("The model is as it was."))
            raise


def _size_of(inputs: "list[Path | Upload]") -> int | None:
    """None unless all are plain files. What is wrong with one is reported when it is read."""
    with suppress(OSError):
        sizes = [given.stat().st_size for given in inputs if isinstance(given, Path) and given.is_file()]
        if len(sizes) == len(inputs):
            return sum(sizes)
    return None


def _move(bar: "tqdm[Any]", done: int) -> None:
    bar.update(done - bar.n)


async def _confirm(arguments: argparse.Namespace, checked: "Checked") -> None:
    from bot.render.imports import consent, describe
    from bot.service import importing

    can_ask = sys.stdin is not None and sys.stdin.isatty()
    if checked.is_plain_text and not can_ask:
        return  # a corpus, which is how an operator feeds a bot that does not listen
    summary = await importing.preview(checked)
    if not can_ask:
        raise Problem(
            f"{consent(summary)}\n{_('Nothing was learned: add --yes to confirm that every member may read the text.')}"
        )
    await confirm(arguments, f"{describe(summary, TERMINAL, is_preview=True)}\n{consent(summary)}")


def _report(arguments: argparse.Namespace, server: Server, summary: "Summary") -> None:
    from bot.render.imports import consent, describe, notes

    text = describe(summary, TERMINAL, is_preview=arguments.dry_run)
    if server.id.isdecimal():
        text += f"\n{consent(summary)}"
    if summary.import_id:
        place = " --background" if arguments.background else f" --server {server.id}" * (server.id != "local")
        text += "\n" + _("To undo it: {command}").format(command=f"jiehua imports{place} --undo {summary.import_id}")
    data = {
        "learned": summary.learned,
        "skipped": sum(summary.skipped.values()),
        "reasons": summary.skipped,
        "formats": summary.formats,
        "without_member": summary.without_member,
        "notes": notes(summary),
        "import": summary.import_id,
    }
    report(arguments, data | ({"dry_run": True, "sample": summary.sample} if arguments.dry_run else {}), text)


async def _imports(service: Service, arguments: argparse.Namespace) -> None:
    from bot.service import importing

    server = _server(service, arguments)
    if arguments.undo is not None:
        removed = await importing.undo(server, arguments.undo)
        text = ngettext("Forgot {count} message.", "Forgot {count} messages.", removed)
        report(arguments, {"removed": removed}, text.format(count=f"{removed:,}"))
        return
    found = await importing.listed(server)
    lines = []
    for id, name, started, finished, count in found:
        size = ngettext("{count} message", "{count} messages", count) if finished else _("running, at {count}")
        when = datetime.fromtimestamp(started / 1000)
        lines.append(f"{id:>3}  {when:%Y-%m-%d %H:%M}  {size.format(count=f'{count:,}'):>18}  {TERMINAL.text(name)}")
    data = {"imports": [entry._asdict() for entry in found]}
    report(arguments, data, "\n".join(lines) or _("Nothing has been imported: `jiehua learn FILE` does that."))
