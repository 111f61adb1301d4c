"""N-gram counts as CSV for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lm.batch import Batch
from lm.compiled import Ints
from lm.files import replacing
from lm.vocabulary import FIRST_WORD

_ROWS = 50_000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:day|sday|nesday|rsday|urday)?\W+"
_HAN_NUMBER = "[〇零一二三四五六七八九十 ]+"
_IS_CONVERTED = re.compile(
    rf"""[-=+@'\#] | (?:true|false)$                                # a formula, an error value or a truth value
    | (?:{_DAY})? (?:{_MONTH}|{_HAN_NUMBER}月)? \W*\d                # perhaps a number, an amount, a date or a time
    | (?:{_HAN_NUMBER}年)? {_HAN_NUMBER}月 (?:{_HAN_NUMBER}日)? $    # a date in Chinese numerals""",
    re.VERBOSE,
).match


def as_text(cell: str) -> str:
    """With a leading apostrophe where a spreadsheet would evaluate or convert it. Quotes alone do not stop that."""
    return f"'{cell}" if _IS_CONVERTED(cell) else cell


def _counted(batch: Batch, order: int, min_count: int) -> Iterator[Ints]:
    """For each length, three rows: that length, and for each n-gram of words, where it first stands and its count."""
    starts = np.flatnonzero(batch.ids >= FIRST_WORD)
    prefixes = np.zeros(len(starts), np.int64)  # the same number wherever the same words begin
    for length in range(1, order + 1):
        last = batch.ids[starts + length - 1]
        inside = last >= FIRST_WORD
        starts, keys = starts[inside], prefixes[inside] * (FIRST_WORD + len(batch.words)) + last[inside]
        _keys, first, prefixes, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        yield np.stack([np.full_like(counts, length), starts[first], counts])[:, counts >= min_count]


def write_counts(batch: Batch, path: Path, order: int, min_count: int) -> int:
    """The commonest come first, so a spreadsheet that runs out of rows lacks only the rarest. Returns how many."""
    table = np.hstack(list(_counted(batch, order, min_count)))
    ranking = np.argsort(-table[2], kind="stable")
    words = np.array([""] * FIRST_WORD + list(batch.words), object)[batch.ids].tolist()
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # Excel takes a file for UTF-8 only with the mark
        writer = csv.writer(text)
        writer.writerow(["order", "ngram", "count"])
        for done in range(0, len(ranking), _ROWS):
            rows = zip(*table[:, ranking[done : done + _ROWS]].tolist(), strict=True)
            writer.writerows((size, as_text(" ".join(words[at : at + size])), count) for size, at, count in rows)
        text.detach()
    return len(ranking)
