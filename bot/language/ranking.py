"""Which of many drawn endings reads best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bot.language import polish
from bot.language.blend import Blend
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge
from bot.language.lexicon import lexicon
from bot.language.prompts import Reading
from bot.language.walk import SENTENCE_ENDS, covered
from lm.batch import Batch
from lm.vocabulary import START

_CONTEXT = 5  # prompt tokens that any model can see


class Draft(NamedTuple):
    reading: Reading
    new: tuple[str, ...]  # the first one includes the reading's partial word
    context: tuple[str, ...]  # the end of the prompt that the first new word was seen after
    on_background: bool
    score: float = 0.0


def rank(knowledge: Knowledge, drafts: Sequence[Draft], ideal_words: int) -> list[Draft]:
    """Best first."""
    if not drafts:
        return []
    batch = Batch.of([(*draft.reading.tokens[-_CONTEXT:], *draft.new) for draft in drafts])
    blend = Blend(knowledge)
    factors = blend.words(batch)
    logs = np.log10(factors.probability)
    unigrams = np.log10(np.concatenate([[1, 1, 0.1], np.maximum(lexicon().prior(batch.words), 1e-7)]))[batch.ids]
    gains = np.minimum(logs - unigrams, 2.5).tolist()
    grammar = np.log10(blend.classes(batch)).tolist()
    seen = np.maximum(factors.server_match, factors.background_match).tolist()
    ranked = []
    for draft, start in zip(drafts, np.flatnonzero(batch.ids == START).tolist(), strict=True):
        first = start + 1 + min(len(draft.reading.tokens), _CONTEXT)
        stop = first + len(draft.new) - (draft.new[-1] in SENTENCE_ENDS)  # the mark, or else the end marker
        words = [at for at, token in enumerate(draft.new, first) if not is_filler(token)]
        score = (
            sum(gains[at] for at in words) / len(words) * 0.6
            + sum(grammar[first : stop + 1]) / (stop + 1 - first)
            + 0.5 * min(seen[first : stop + 1])
            + 0.6 * min(covered(draft.context), 6)
            + 1.0 * max(logs[stop], -3)
            - 0.25 * abs(len(words) - ideal_words)
            - 3 * polish.dangles(draft.new)
            - 2 * polish.says_nothing([draft.new[0][len(draft.reading.partial) :] or ",", *draft.new[1:]])
            - 0.5 * draft.on_background
        )
        ranked.append(draft._replace(score=float(score)))
    return sorted(ranked, key=lambda draft: -draft.score)
