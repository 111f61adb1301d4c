"""Progress bars and questions. Both go to stderr, so that stdout holds the result alone."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from bot.i18n import _
from bot.problems import Problem
from bot.terminal.console import read_lines, warn

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(label: str, total: int | None, unit: str = "") -> "tqdm[Any]":
    from tqdm import tqdm

    return tqdm(desc=label, total=total, unit=unit, unit_scale=True, leave=False, disable=None)


def add_yes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help=_("do not ask first"))


async def confirm(arguments: argparse.Namespace, consequence: str) -> None:
    """Raises Problem unless the person agrees."""
    if arguments.yes:
        return
    warn(consequence)
    print(_("Go ahead? [y/N]"), end=" ", file=sys.stderr, flush=True)
    answer = await anext(read_lines(), None)
    if answer is None:
        warn("")
        raise Problem(_("Nothing was changed: add --yes to go ahead without a question."))
    if answer[1].strip().lower() not in ("y", "yes", "ｙ", "是"):
        raise Problem(_("Nothing was changed."))
