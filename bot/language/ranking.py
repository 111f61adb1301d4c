"""Which of many drawn endings reads best: a weighted sum of features.

The weights began as a logistic regression on model-labelled drafts; docs/model.md has the method.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bot.language import polish
from bot.language.blend import Blend
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge
from bot.language.lexicon import END_SHARE, lexicon
from bot.language.prompts import Reading
from bot.language.topics import Topic
from bot.language.walk import SENTENCE_ENDS, covered
from lm.batch import Batch
from lm.text import characters
from lm.vocabulary import START

_CONTEXT = 5  # prompt tokens that any model can see
_MOST_GAIN = 2.5  # log10; more than this only means that the word is rare


class Draft(NamedTuple):
    reading: Reading
    new: tuple[str, ...]  # the first one includes the reading's partial word
    context: tuple[str, ...]  # the end of the prompt that the first new word was seen after
    on_background: bool
    score: float = 0.0


class Features(NamedTuple):
    first_log: float  # log10 probability of the first new token, and of reading the prompt that way
    splits_word: float  # it completes the last characters of what is already a word
    mean_log: float
    mean_gain: float  # log10 of each word's probability over its frequency in general
    grammar: float  # the class model's mean log10
    junction_grammar: float  # and its worst within three tokens of the prompt
    junction_chars: float  # the character model's mean log10 there
    least_seen: float  # the shortest of the n-grams attested at each token
    covered: float
    covers_clause: float
    stop_log: float
    words: float
    commas: float
    topical: float
    dangles: float
    says_nothing: float
    asks_twice: float
    turns_to_question: float
    lacks_predicate: float


_WEIGHTS = Features(
    first_log=0.2,
    splits_word=-0.7,
    mean_log=0.15,
    mean_gain=0.35,
    grammar=0.1,
    junction_grammar=0.25,
    junction_chars=0.2,
    least_seen=0.4,
    covered=0.3,
    covers_clause=0.85,
    stop_log=0.25,
    words=-0.05,
    commas=-2,
    topical=0.55,
    dangles=-4,
    says_nothing=-1,
    asks_twice=-2,
    turns_to_question=-0.4,
    lacks_predicate=-2,
)


def rank(knowledge: Knowledge, drafts: Sequence[Draft], topic: Topic) -> list[Draft]:
    """Best first."""
    if not drafts:
        return []
    scores = np.array(features(knowledge, drafts, topic)) @ np.array(_WEIGHTS)
    ranked = [draft._replace(score=score) for draft, score in zip(drafts, scores.tolist(), strict=True)]
    return sorted(ranked, key=lambda draft: -draft.score)


def features(knowledge: Knowledge, drafts: Sequence[Draft], topic: Topic) -> list[Features]:
    batch = Batch.of([(*draft.reading.tokens[-_CONTEXT:], *draft.new) for draft in drafts])
    chars, blend = batch.split(characters), Blend(knowledge)
    factors = blend.words(batch)
    general = np.concatenate([[1, 1, END_SHARE], np.maximum(lexicon().prior(batch.words), 1e-7)])[batch.ids]
    gains = np.minimum(np.log10(factors.probability / general), _MOST_GAIN).tolist()
    logs, grammar, char_logs = (
        np.log10(values).tolist()
        for values in (factors.probability, blend.classes(batch), blend.chars(chars).probability)
    )
    seen = np.maximum(factors.server_match, factors.background_match).tolist()
    fit = dict(zip(batch.words, topic.fit(batch.words), strict=True))
    starts, char_starts = (np.flatnonzero(ids == START).tolist() for ids in (batch.ids, chars.ids))
    rows = []
    for draft, start, char_start in zip(drafts, starts, char_starts, strict=True):
        before, new = draft.reading.tokens[-_CONTEXT:], draft.new
        first = start + 1 + len(before)
        stop = first + len(new) - (new[-1] in SENTENCE_ENDS)  # the mark, or else the end marker
        first_char = char_start + 1 + sum(len(characters(token)) for token in before)
        new_chars = min(sum(len(characters(token)) for token in new) + 1, 4)
        words = [at for at, token in enumerate(new, first) if not is_filler(token)]
        clause = polish.last_clause(draft.reading.typed)
        rows.append(
            Features(
                first_log=max(logs[first] + draft.reading.log_odds, -6),
                splits_word=draft.reading.splits_word,
                mean_log=_mean(logs[first : stop + 1]),
                mean_gain=_mean([gains[at] for at in words]),
                grammar=_mean(grammar[first : stop + 1]),
                junction_grammar=min(grammar[first : min(first + 3, stop + 1)]),
                junction_chars=_mean(char_logs[first_char : first_char + new_chars]),
                least_seen=min(seen[first : stop + 1]),
                covered=min(covered(draft.context), 6),
                covers_clause=covered(draft.context) >= covered(clause),
                stop_log=max(logs[stop], -3),
                words=len(words),
                commas=new.count(","),
                topical=_mean([fit[token] for token in new if not is_filler(token)]),
                dangles=polish.dangles(new),
                says_nothing=polish.says_nothing([new[0][len(draft.reading.partial) :] or ",", *new[1:]]),
                asks_twice=polish.asks_twice(clause, new),
                turns_to_question=polish.turns_to_question(draft.reading.tokens, new),
                lacks_predicate=polish.lacks_predicate(
                    lexicon().classes([*polish.last_clause(draft.reading.tokens), *new])
                ),
            )
        )
    return rows


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)
