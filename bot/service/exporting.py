"""A server's word model as a file for other programs. The background is no part of it."""

import asyncio
import os
from pathlib import Path
from typing import Literal, NamedTuple

from bot.i18n import _
from bot.problems import Problem
from bot.service.models import row_chunks
from bot.service.server import Server

Format = Literal["csv", "arpa", "model"]


class Exported(NamedTuple):
    order: int
    ngrams: int


async def export(server: Server, path: Path, format: Format, order: int | None = None, min_count: int = 1) -> Exported:
    """The file is for its owner only, and is replaced whole or not at all."""
    pieces = bytearray()
    async with server.reading() as database:
        order = order or (await database.info()).order
        async for rows in row_chunks(database, 0):
            pieces += "".join(f"{row.tokens}\n" for row in rows).encode()
    usual = os.umask(0o077)
    try:
        return Exported(order, await asyncio.to_thread(_write, bytes(pieces), path, format, order, min_count))
    except BrokenPipeError:
        raise
    except OSError as error:
        text = _("{file} cannot be written: name a file in a folder that you may write to, on a disk with room.")
        raise Problem(text.format(file=path)) from error
    finally:
        os.umask(usual)


def _write(pieces: bytes, path: Path, format: Format, order: int, min_count: int) -> int:
    from bot.service.count_table import write_counts  # these load numba
    from lm.batch import Batch
    from lm.model import NgramModel

    batch = Batch.parse(pieces)
    if format == "csv":
        return write_counts(batch, path, order, min_count)
    model = NgramModel(order)
    model.learn(batch)
    (model.write_arpa if format == "arpa" else model.save)(path)
    return sum(model.ngram_counts)
