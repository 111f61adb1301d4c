"""Measuring the model on text that it has not learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bot.i18n import _
from bot.language.blend import Blend
from bot.language.comparison import compare
from bot.language.knowledge import Knowledge
from bot.problems import Problem
from lm.batch import Batch
from lm.vocabulary import END

_CHUNK = 10_000  # lines


@dataclass(frozen=True)
class TextScore:
    lines: int
    tokens: int
    unknown: int  # tokens that neither the server nor the background has seen
    perplexity: float  # per token, counting each line's end


@dataclass(frozen=True)
class PairScore:
    pairs: int
    accuracy: float  # a tie counts half
    clear: int
    clear_right: int


def _nothing_to_measure() -> Problem:
    return Problem(_("That file holds nothing to measure: give one with a message or a pair on each line."))


def score_text(knowledge: Knowledge, lines: Sequence[str]) -> TextScore:
    if not lines:
        raise _nothing_to_measure()
    tokens, unknown, log10 = 0, 0, 0.0
    for first in range(0, len(lines), _CHUNK):
        batch = Batch.of([knowledge.tokenize(line) for line in lines[first : first + _CHUNK]])
        factors, words = Blend(knowledge).tokens(batch), batch.ids > END
        tokens += int(words.sum())
        unknown += int((words & (factors.match == 0)).sum())
        log10 += float(np.log10(factors.probability).sum())
    return TextScore(len(lines), tokens, unknown, 10 ** (-log10 / (tokens + len(lines))))


def score_pairs(knowledge: Knowledge, pairs: Sequence[tuple[str, str]]) -> PairScore:
    """Each pair is (better, worse)."""
    if not pairs:
        raise _nothing_to_measure()
    right, clear = 0.0, []
    for pair in pairs:
        result = compare(knowledge, pair)
        if result.evidence == "none":
            right += 0.5
        else:
            right += result.best == 0
        if result.verdict == "clear":
            clear.append(result.best == 0)
    return PairScore(len(pairs), right / len(pairs), len(clear), sum(clear))
