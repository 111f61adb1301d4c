"""Which of several phrases is more common: by counts where they differ, and else by the model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from bot.language.blend import Blend
from bot.language.index import Usage
from bot.language.knowledge import Knowledge
from lm.text import characters, compose, cut, fold, is_spaced, spellings

Verdict = Literal["clear", "likely", "close"]
Evidence = Literal["counts", "model", "spelling", "none"]

_EVIDENCE: tuple[Evidence, ...] = ("counts", "model", "spelling")  # each decides where those before it tie
_CLEAR, _LIKELY = 2.0, 0.7  # log10 of the model's margin: 100 to 1, and 5 to 1
_CLEAR_DEVIATIONS, _LIKELY_DEVIATIONS = 2.0, 1.0  # between two counts that chance alone would make equal
_LETTERS_A_CHARACTER = 2.5  # an English letter tells about this much less than a Han character
_ALIKE_IN_LENGTH = 1.34


@dataclass(frozen=True)
class Candidate:
    text: str
    log10: float
    adjusted: float  # log10 as if it had the candidates' mean length
    count: int
    speakers: int | None
    differs: tuple[int, int]  # the span of `text` between what all candidates begin and end with


@dataclass(frozen=True)
class Comparison:
    candidates: list[Candidate]
    best: int
    runner_up: int
    verdict: Verdict
    evidence: Evidence
    margin: float  # log10 of how much likelier the model finds the best than the runner-up, for their lengths
    length_adjusted: bool
    share_words: bool  # at their beginning or end, so that `differs` tells something
    on_background: bool  # the background weighed more than the server's own messages
    messages: int


def compare(knowledge: Knowledge, texts: Sequence[str]) -> Comparison:
    texts = [compose(text) for text in texts]
    phrases = [knowledge.read(text) for text in texts]
    index, blend = knowledge.server.index, Blend(knowledge)
    usages = [index.usage(index.holders(phrase)) for phrase in phrases]
    scores: list[float] = blend.phrases(phrases).tolist()
    lengths = list(map(_length, phrases))
    adjusted = _at_mean_length(scores, lengths)
    keys = [
        (round(usage.support, 9), round(score, 9), _usual_spellings(knowledge, text, phrase))
        for usage, score, text, phrase in zip(usages, adjusted, texts, phrases, strict=True)
    ]
    best, second, *_others = sorted(range(len(texts)), key=keys.__getitem__, reverse=True)
    margin = adjusted[best] - adjusted[second]
    deciders = zip(_EVIDENCE, keys[best], keys[second], strict=True)
    evidence: Evidence = next((name for name, ahead, behind in deciders if ahead > behind), "none")
    spans = _differences(texts)
    alike = max(lengths[best], lengths[second]) <= _ALIKE_IN_LENGTH * min(lengths[best], lengths[second])
    # The model is sure only as far as the raw and the adjusted scores agree.
    sure_margin = min(margin, scores[best] - scores[second]) if alike else min(margin, _LIKELY)
    if evidence == "counts":  # the model falls short of a phrase's own rate where it lies inside longer words
        rates = [blend.share * usage.messages / knowledge.server.chars.token_count for usage in usages]
        scores = [max(score, math.log10(rate)) if rate else score for score, rate in zip(scores, rates, strict=True)]
        adjusted = _at_mean_length(scores, lengths)
    return Comparison(
        candidates=[
            Candidate(text, score, fair, usage.messages, usage.speakers, span)
            for text, score, fair, usage, span in zip(texts, scores, adjusted, usages, spans, strict=True)
        ],
        best=best,
        runner_up=second,
        verdict=_verdict(usages[best], usages[second], sure_margin),
        evidence=evidence,
        share_words=any(span != (0, len(text)) for text, span in zip(texts, spans, strict=True)),
        margin=margin,
        length_adjusted=not alike or (evidence == "model" and len(set(lengths)) > 1),
        on_background=evidence != "counts" and blend.share < 0.5,
        messages=len(knowledge.server),
    )


def _at_mean_length(scores: list[float], lengths: list[float]) -> list[float]:
    """Every character costs probability, so raw scores would let any short string beat a real sentence."""
    return [score * (sum(lengths) / len(lengths) / length) for score, length in zip(scores, lengths, strict=True)]


def _length(tokens: Sequence[str]) -> float:
    return sum(
        max(len(token) / _LETTERS_A_CHARACTER, 1) if is_spaced(token) else len(characters(token)) for token in tokens
    )


def _usual_spellings(knowledge: Knowledge, text: str, tokens: Sequence[str]) -> int:
    """Tells apart candidates that differ in script or case alone."""
    typed = spellings(text, fold(text), tokens)
    return sum(mine == usual for mine, usual in zip(typed, knowledge.spell(tokens), strict=True))


def _verdict(best: Usage, second: Usage, margin: float) -> Verdict:
    deviations = (best.support - second.support) / math.sqrt(best.support + second.support or 1)
    if deviations >= _CLEAR_DEVIATIONS or (margin >= _CLEAR and not second.messages):
        return "clear"
    if (deviations >= _LIKELY_DEVIATIONS and margin > -_CLEAR) or (margin >= _LIKELY and not second.messages):
        return "likely"
    return "close"


def _differences(texts: Sequence[str]) -> list[tuple[int, int]]:
    """For each text, the span of the characters and words that are not a shared beginning or ending."""
    units = [cut(fold(text), "char") for text in texts]
    head = _shared_start(units)
    tail = _shared_start([own[head:][::-1] for own in units])
    spans = []
    for text, own in zip(texts, units, strict=True):
        folded, ends = fold(text), [0]
        for unit in own[: len(own) - tail]:
            ends.append(folded.index(unit, ends[-1]) + len(unit))
        spans.append((ends[head + 1] - len(own[head]), ends[-1]) if head + 1 < len(ends) else (0, 0))
    return spans


def _shared_start(sequences: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*sequences, strict=False))))
