"""What several people say far more often here than in the background. docs/trends.md gives the method."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from bot.language.index import NO_TIME, NOBODY, Flags, PhraseIndex
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import lexicon
from bot.language.polish import dangles, says_nothing
from bot.language.recital import WHOLE_MESSAGE
from bot.language.repeats import Repeats, Runs, fair_uses
from bot.messages import DAY
from lm.compiled import Floats, Ints
from lm.text import compose, cut, detokenize, fold, is_emoji, is_spaced

SHOWN = 10
_LEAST_RATIO = 8  # to the background, even if chance has flattered the count
_CANDIDATES = 200
_EXAMPLES = 25  # messages, in which to look up how a phrase is typed
_ENOUGH_USES = 500  # to tell what usually comes with a phrase
_WHOLE_WORDS = 0.25  # the least share of uses that are cut at both ends; low, since slang is often cut oddly
_OVERLAP = 0.3  # of a phrase's uses, that may touch a better phrase
_ONE_VOICE, _CROWD = 0.75, 5  # one speaker may have more than that share of a phrase only among this many
_WORDS_A_CHARACTER = 0.65  # in Chinese
_COHESION = 10  # ordinary neighbours meet about this many times as often as chance would have it
# A plain phrase is an everyday word, or such words with a grammar word: more often a topic than a saying.
_EVERYDAY_WORD, _GRAMMAR_WORD = 1e-6, 1e-3  # the least frequency of each
_PLAIN_WEIGHT = 0.5
_CHANCE_USES = 5  # among so many pairs of everyday words, some reach any lower count by chance


@dataclass(frozen=True)
class Catchphrase:
    text: str
    count: int  # messages that hold it
    speakers: int | None


@dataclass(frozen=True)
class Catchphrases:
    phrases: list[Catchphrase]
    days: int | None  # how far back it looked; None for all time
    messages: int  # in that period
    undated: int  # messages that a period had to leave out


class _Candidate(NamedTuple):
    score: float
    words: list[str]
    span: Ints  # for each use in the sample, the positions of its units
    cores: set[str]


def catchphrases(knowledge: Knowledge, days: int | None, now: int) -> tuple[Catchphrases, list[int]]:
    """The phrases, still folded, and the `seq` of messages whose texts `as_typed` needs."""
    index = knowledge.server.index
    wanted, undated = index.messages["words"] > 0, 0
    if days is not None:
        times = index.messages["time"]
        undated = int(np.count_nonzero(wanted & (times == NO_TIME)))
        wanted &= (times >= now - days * DAY) & (times <= now + DAY)
    numbers = np.flatnonzero(wanted)
    repeats = Repeats(index, numbers, knowledge.background.index)
    found: list[tuple[int, Catchphrase]] = []
    examples: list[int] = []
    for words, holders in _with_holders(index, _distinct(knowledge, repeats)):
        holders = holders[wanted[holders]]
        if uses := _shared_uses(index.messages["author"][holders], len(words)):
            usage = index.usage(holders)
            found.append((uses, Catchphrase(detokenize(words), usage.messages, usage.speakers)))
            examples += index.messages["seq"][holders[:: math.ceil(len(holders) / _EXAMPLES)]].tolist()
        if len(found) == SHOWN:
            break
    found.sort(key=lambda pair: -pair[0])
    return Catchphrases([phrase for _uses, phrase in found], days, len(numbers), undated), examples


def _with_holders(index: PhraseIndex, phrases: Iterator[list[str]]) -> Iterator[tuple[list[str], Ints]]:
    """Two at a time, since each takes a scan of the whole index."""
    with ThreadPoolExecutor(2) as cores:
        while pair := list(islice(phrases, 2)):
            yield from zip(pair, list(cores.map(index.holders, pair)), strict=True)


def as_typed(answer: Catchphrases, texts: Iterable[str]) -> Catchphrases:
    """Each phrase in the spelling that most of these messages give it. Word by word, scripts would get mixed."""
    lines = [(compose(text), fold(text)) for text in texts]
    phrases = []
    for phrase in answer.phrases:
        pattern = re.compile(" *".join(map(re.escape, cut(phrase.text, "char"))))
        found = (typed[match.start() : match.end()] for typed, folded in lines if (match := pattern.search(folded)))
        phrases += [replace(phrase, text=text) for text, _times in Counter(found).most_common(1)]
    return replace(answer, phrases=phrases)


def _shared_uses(authors: Ints, words: int) -> int:
    """The fair count of these authors' messages, or 0 if a phrase of that many words is, or may be, one person's."""
    each = np.unique(authors[authors != NOBODY], return_counts=True)[1]
    most = each.max(initial=0)
    if words >= WHOLE_MESSAGE and len(each) < 2:
        return 0
    if most > _ONE_VOICE * len(authors) and len(each) + np.count_nonzero(authors == NOBODY) < _CROWD:
        return 0
    return int(fair_uses(np.array(len(authors)), most))


def _distinct(knowledge: Knowledge, repeats: Repeats) -> Iterator[list[str]]:
    """The words of each phrase, best first, without the pieces and extensions of a better one."""
    sample = repeats.sample
    candidates = sorted(_candidates(knowledge, repeats), key=lambda each: (-each.score, each.words))
    texts = {"".join(candidate.words) for candidate in candidates}
    taken: Flags = np.zeros(len(sample.units), np.bool_)
    for _score, words, span, cores in candidates:
        touched = taken[span]
        if texts & cores or touched.all(axis=1).any() or touched.any(axis=1).mean() > _OVERLAP:
            continue
        setting = repeats.setting(span[:: math.ceil(len(span) / _ENOUGH_USES)])
        taken[span] = taken[setting] = True  # by a blocked phrase too, so that no piece of it takes its place
        whole = words
        if setting.size:
            first, last = sample.origins[setting[0, [0, -1]]]
            whole = list(chain.from_iterable(knowledge.server.index.sentences(first, last + 1)))
        authors = sample.authors[np.unique(sample.message_of[span[:, 0]])]
        if knowledge.blocklist.allows(whole) and _shared_uses(authors, len(whole)):
            yield words


def _scores(uses: Ints, expected: Floats) -> Floats:
    """Above zero for what is surely far more common here. Being distinctive weighs more than being frequent."""
    surely = (np.sqrt(uses) - 0.8) ** 2  # about the lower 95% bound of a Poisson count
    return np.asarray(np.log(surely / (_LEAST_RATIO * expected)) * np.log1p(uses))


def _promising(repeats: Repeats) -> Iterator[tuple[Runs, int, Ints]]:
    """The runs that score best against the background's own counts, each with where it begins in the sample."""
    levels = repeats.runs()
    ids = [np.flatnonzero(runs.whole) for runs in levels]
    scores = [_scores(runs.uses[own], runs.expected[own]) for runs, own in zip(levels, ids, strict=True)]
    least = np.sort(np.concatenate([np.zeros(_CANDIDATES), *scores]))[-_CANDIDATES]
    for runs, own, own_scores in zip(levels, ids, scores, strict=True):
        best = own[(own_scores >= least) & (own_scores > 0)][:_CANDIDATES]
        wanted = np.isin(runs.ids, best, kind="table")
        positions, owners = runs.positions[wanted], runs.ids[wanted]
        yield from ((runs, run, positions[owners == run]) for run in best.tolist())


def _candidates(knowledge: Knowledge, repeats: Repeats) -> Iterator[_Candidate]:
    model = knowledge.background.words
    for runs, run, starts in _promising(repeats):
        words = _as_words(knowledge.server.index, repeats.sample.origins[starts], runs.length)
        opens, closes = (repeats.is_break[repeats.sample.units[starts + offset]] for offset in (-1, runs.length))
        alone = float((opens & closes).mean())
        if not words or not _can_stand(words, alone, float(closes.mean())):
            continue
        listed = 2 * lexicon().frequency(words)  # the lexicon shares its frequencies between two languages
        frequencies = np.maximum(listed, (occurrences(model, words) - 1.0) / model.token_count)
        is_everyday = frequencies.min() >= _EVERYDAY_WORD
        is_plain = is_everyday and (len(words) == 1 or frequencies.max() >= _GRAMMAR_WORD)
        if is_everyday and runs.uses[run] < _CHANCE_USES and (is_plain or not alone):
            continue
        # The background lacks many ordinary phrases, so their words' frequencies predict a count too.
        size = repeats.spaced_units if is_spaced(words[0]) else repeats.unspaced_units * _WORDS_A_CHARACTER
        expected = np.maximum(runs.expected[run], size * frequencies.prod() * _COHESION ** (len(words) - 1))
        if (score := float(_scores(runs.uses[run], expected))) > 0:
            span = starts[:, None] + np.arange(runs.length)
            weight = alone + (_PLAIN_WEIGHT if is_plain else 1)
            yield _Candidate(weight * score, words, span, _cores(words, frequencies))


def _as_words(index: PhraseIndex, origins: Ints, length: int) -> list[str]:
    """The words of a run. None at all if it mostly begins or ends inside a word."""
    whole = origins[index.word_starts[origins] & index.word_starts[origins + length]]
    return index.sentences(whole[0], whole[0] + length)[0] if len(whole) >= _WHOLE_WORDS * len(origins) else []


def _can_stand(words: list[str], alone: float, closing: float) -> bool:
    """From the shares of its uses that are a whole clause, and that end one."""
    text = "".join(words)
    if (len(text) == 1 or not any(map(str.isalpha, text))) and not any(map(is_emoji, words)) and alone < 0.5:
        return False  # one character, or a number
    return not says_nothing(words) and not (dangles(words) and closing < 0.5)


def _cores(words: list[str], frequencies: Floats) -> set[str]:
    """What is left as grammar words come off either end: 冲鸭 of 冲鸭啊."""
    telling = np.flatnonzero(frequencies < _GRAMMAR_WORD).tolist() or [0, len(words) - 1]
    spans = product(range(telling[0] + 1), range(telling[-1] + 1, len(words) + 1))
    return {"".join(words[begin:end]) for begin, end in spans if end - begin < len(words)}
