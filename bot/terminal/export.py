"""`export`."""

import argparse
from pathlib import Path
from typing import get_args

from bot.i18n import _, ngettext
from bot.problems import Problem
from bot.service import Service, exporting
from bot.service.exporting import Format
from bot.settings import ORDERS
from bot.terminal.console import Commands, report, warn
from bot.terminal.targets import add_operation, chosen

SPREADSHEET_ROWS = 1_048_576


def register(commands: Commands) -> None:
    parser = add_operation(commands, "export", _("write the n-gram counts or the model to a file"), _export)
    parser.add_argument("file", type=Path, metavar="FILE", help=_("such as counts.csv, chat.arpa or chat.model"))
    parser.add_argument("--format", type=str.lower, choices=get_args(Format), help=_("default: by the file's ending"))
    parser.add_argument("--order", type=int, choices=ORDERS, help=_("the longest n-gram (default: the server's order)"))
    parser.add_argument(
        "--min-count", type=int, default=1, metavar="N", help=_("leave rarer n-grams out of a CSV file")
    )


async def _export(service: Service, arguments: argparse.Namespace) -> None:
    from bot.service.importing import undo_abandoned

    (server,), path = chosen(service, arguments), arguments.file
    format = arguments.format or path.suffix.lower().removeprefix(".")
    if format not in get_args(Format):
        raise Problem(_("End the file's name in .csv, .arpa or .model, or give --format."))
    if format != "csv" and arguments.min_count != 1:
        raise Problem(_("A model needs all its n-grams: give --min-count with CSV only."))
    if path.resolve().suffix in (".db", ".db-wal", ".db-shm"):
        raise Problem(_("That name is a database's: give the file another ending."))
    await undo_abandoned(server)
    exported = await exporting.export(server, path, format, arguments.order, arguments.min_count)
    if format == "csv" and exported.ngrams >= SPREADSHEET_ROWS:
        warn(
            _("Excel shows only the first {rows:,} rows: --min-count 2 leaves out the rarest.").format(
                rows=SPREADSHEET_ROWS
            )
        )
    text = ngettext("Wrote {count:,} n-gram to {file}.", "Wrote {count:,} n-grams to {file}.", exported.ngrams)
    data = {"file": str(path), "format": format, **exported._asdict()}
    report(arguments, data, text.format(count=exported.ngrams, file=path))
