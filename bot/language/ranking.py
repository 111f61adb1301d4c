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
from lm.vocabulary import START

_PARTICLES = ("了", "的", "着", "过")
_MOST_GAIN = 2.5  # log10; more than this only means that the word is rare


class Draft(NamedTuple):
    reading: Reading
    new: tuple[str, ...]  # the first one includes the reading's partial word
    context: tuple[str, ...]  # the end of the prompt that the first new word was seen after
    on_background: bool
    link: int = 0  # see Opening
    score: float = 0.0

    @property
    def added(self) -> list[str]:
        """The new tokens without what the prompt already holds."""
        return [token[len(self.reading.partial) :] if at == 0 else token for at, token in enumerate(self.new)]


class Features(NamedTuple):
    log: float  # log10 probability of the ending, with its stop
    reading: float  # log10 odds of reading the prompt that way, with the first new token
    gain: float  # mean log10 of each word's probability over its frequency in general
    grammar: float  # the class model's mean log10
    class_match: float  # mean length of the attested class n-grams
    first_match: float  # length of the attested n-gram that ends at the first new token
    second_match: float
    background_match: float  # mean length of those that the background attests; its text is clean
    covers_clause: float
    link: float
    best_company: float  # of its telling words with the prompt's keywords
    worst_company: float
    strangers: float  # telling words that have never met a keyword
    words: float
    commas: float  # after the first token
    splits_word: float
    begins_with_particle: float
    says_nothing: float
    dangles: float
    asks_twice: float
    lacks_predicate: float
    leaves_hanging: float
    noun_phrase: float


_WEIGHTS = Features(
    log=0.1,
    reading=0.05,
    gain=0.25,
    grammar=0.5,
    class_match=0.3,
    first_match=0.3,
    second_match=0.25,
    background_match=0.5,
    covers_clause=0.8,
    link=0.05,
    best_company=0.65,
    worst_company=0.2,
    strangers=-0.25,
    words=-0.15,
    commas=-2,
    splits_word=-0.4,
    begins_with_particle=-0.45,
    says_nothing=-1,
    dangles=-4,
    asks_twice=-1,
    lacks_predicate=-1.9,
    leaves_hanging=-0.8,
    noun_phrase=-0.85,
)


def rank(knowledge: Knowledge, drafts: Sequence[Draft], topic: Topic) -> list[Draft]:
    """Best first."""
    if not drafts:
        return []
    scores = np.array(features(knowledge, drafts, topic)) @ np.array(_WEIGHTS)
    ranked = [draft._replace(score=score) for draft, score in zip(drafts, scores.tolist(), strict=True)]
    return sorted(ranked, key=lambda draft: -draft.score)


def features(knowledge: Knowledge, drafts: Sequence[Draft], topic: Topic) -> list[Features]:
    batch, blend = Batch.of([(*draft.reading.tokens, *draft.new) for draft in drafts]), Blend(knowledge)
    by_word, by_class = blend.words(batch), blend.classes(batch)
    general = np.concatenate([[1, 1, END_SHARE], np.maximum(lexicon().prior(batch.words), 1e-7)])[batch.ids]
    gains = np.minimum(np.log10(by_word.probability / general), _MOST_GAIN).tolist()
    logs, grammar = np.log10(by_word.probability).tolist(), np.log10(by_class.probability).tolist()
    seen, classes_seen, in_background = (
        by_word.match.tolist(),
        by_class.match.tolist(),
        by_word.background_match.tolist(),
    )
    company = topic.company(batch.words)
    class_of = dict(zip(batch.words, lexicon().classes(batch.words), strict=True))
    clauses = {reading: polish.last_clause(reading.tokens) for reading in {draft.reading for draft in drafts}}
    rows = []
    for draft, start in zip(drafts, np.flatnonzero(batch.ids == START).tolist(), strict=True):
        reading, new, added, clause = draft.reading, draft.new, draft.added, clauses[draft.reading]
        first = start + 1 + len(reading.tokens)
        ending = slice(first, first + len(new) + (new[-1] not in SENTENCE_ENDS))  # up to a mark, or else the end marker
        words = {at: token for at, token in enumerate(new, first) if not is_filler(token)}
        telling = [company[token] for token in words.values() if token in company]
        rows.append(
            Features(
                log=sum(logs[ending]),
                reading=max(logs[first] + reading.log_odds, -6),
                gain=_mean([gains[at] for at in words]),
                grammar=_mean(grammar[ending]),
                class_match=_mean(classes_seen[ending]),
                first_match=seen[first],
                second_match=seen[first + 1],
                background_match=_mean(in_background[ending]),
                covers_clause=covered(draft.context) >= covered([*clause, reading.partial]),
                link=draft.link,
                best_company=max((word.lift for word in telling), default=0),
                worst_company=min((word.lift for word in telling), default=0),
                strangers=sum(not word.meetings for word in telling),
                words=len(words),
                commas=new[1:].count(","),
                splits_word=reading.splits_word,
                begins_with_particle=added[0] in _PARTICLES,
                says_nothing=polish.says_nothing(added),
                dangles=polish.dangles(new),
                asks_twice=polish.asks_twice([*clause, reading.partial], added),
                lacks_predicate=polish.lacks_predicate([class_of[token] for token in (*clause, *new)]),
                leaves_hanging=polish.leaves_hanging(clause, new),
                noun_phrase=polish.ends_in_noun_phrase(clause, new),
            )
        )
    return rows


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
