"""Measuring the model on text that it has not learned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bot.language.blend import Blend
from bot.language.comparison import compare
from bot.language.knowledge import Knowledge
from lm.batch import Batch
from lm.vocabulary import END, START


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


def score_text(knowledge: Knowledge, lines: Sequence[str]) -> TextScore:
    batch = Batch.of([knowledge.tokenize(line) for line in lines])
    factors, words = Blend(knowledge).tokens(batch), batch.ids > END
    unseen = (factors.server_match == 0) & (factors.background_match == 0)
    perplexity = 10 ** -np.log10(factors.probability[batch.ids != START]).mean()
    return TextScore(len(lines), int(words.sum()), int((unseen & words).sum()), float(perplexity))


def score_pairs(knowledge: Knowledge, pairs: Sequence[tuple[str, str]]) -> PairScore:
    """Each pair is (better, worse)."""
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
