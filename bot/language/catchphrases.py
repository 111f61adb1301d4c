"""What several people say far more often here than in the background. docs/trends.md gives the method."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bot.language.index import NO_TIME, NOBODY, Flags, PhraseIndex
from bot.language.knowledge import Knowledge
from bot.language.lexicon import lexicon
from bot.language.polish import dangles, says_nothing
from bot.language.recital import WHOLE_MESSAGE
from bot.language.repeats import Repeats, Runs, fair_uses
from bot.messages import DAY
from lm.compiled import Floats, Ints
from lm.text import detokenize, is_han, is_spaced

SHOWN = 10
_LEAST_RATIO = 8  # to the background, even if chance has flattered the count
_CANDIDATES = 300
_WHOLE_WORDS = 0.25  # the least share of uses that are cut at both ends; low, since slang is often cut oddly
_OVERLAP = 0.3  # of a phrase's uses, that may touch a better phrase
_ONE_VOICE, _CROWD = 0.75, 5  # one speaker may have more than that share of a phrase only among this many
_WORDS_A_CHARACTER = 0.65  # in Chinese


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


def catchphrases(knowledge: Knowledge, days: int | None, now: int) -> Catchphrases:
    index = knowledge.server.index
    wanted, undated = index.messages["words"] > 0, 0
    if days is not None:
        times = index.messages["time"]
        undated = int(np.count_nonzero(wanted & (times == NO_TIME)))
        wanted &= (times >= now - days * DAY) & (times <= now + DAY)
    numbers = np.flatnonzero(wanted)
    repeats = Repeats(index, numbers, knowledge.background.index)
    found: list[tuple[int, Catchphrase]] = []
    for words in _distinct(knowledge, repeats):
        holders = index.holders(words)
        holders = holders[wanted[holders]]
        if uses := _shared_uses(index.messages["author"][holders], words):
            usage = index.usage(holders)
            found.append((uses, Catchphrase(detokenize(knowledge.spell(words)), usage.messages, usage.speakers)))
        if len(found) == SHOWN:
            break
    found.sort(key=lambda pair: -pair[0])
    return Catchphrases([phrase for _uses, phrase in found], days, len(numbers), undated)


def _shared_uses(authors: Ints, words: list[str]) -> int:
    """The fair count of these authors' messages, or 0 if the phrase is, or may be, one person's."""
    each = np.unique(authors[authors != NOBODY], return_counts=True)[1]
    most = each.max(initial=0)
    if len(words) >= WHOLE_MESSAGE and len(each) < 2:
        return 0
    if most > _ONE_VOICE * len(authors) and len(each) + np.count_nonzero(authors == NOBODY) < _CROWD:
        return 0
    return int(fair_uses(np.array(len(authors)), most))


def _distinct(knowledge: Knowledge, repeats: Repeats) -> Iterator[list[str]]:
    """The words of each phrase, best first, without the pieces and extensions of a better one."""
    sample = repeats.sample
    taken: Flags = np.zeros(len(sample.units), np.bool_)
    for _score, words, span in sorted(_candidates(knowledge, repeats), key=lambda each: (-each.score, each.words)):
        if taken[span].any(axis=1).mean() > _OVERLAP:
            continue
        taken[span] = True  # by a blocked phrase too, so that no piece of it takes its place
        messages = np.unique(sample.message_of[span[:, 0]])
        if knowledge.blocklist.allows(words) and _shared_uses(sample.authors[messages], words):
            yield words


def _scores(uses: Ints, expected: Floats) -> Floats:
    """Above zero for what is surely far more common here. Being distinctive weighs more than being frequent."""
    surely = (np.sqrt(uses) - 0.8) ** 2  # about the lower 95% bound of a Poisson count
    return np.asarray(np.log(surely / (_LEAST_RATIO * expected)) * np.log1p(uses))


def _candidates(knowledge: Knowledge, repeats: Repeats) -> Iterator[_Candidate]:
    levels = repeats.runs()
    ids = [np.flatnonzero(runs.whole) for runs in levels]
    scores = [_scores(runs.uses[own], runs.expected[own]) for runs, own in zip(levels, ids, strict=True)]
    least = np.sort(np.concatenate([np.zeros(_CANDIDATES), *scores]))[-_CANDIDATES]
    for runs, own, own_scores in zip(levels, ids, scores, strict=True):
        for run, starts in _occurrences(runs, own[(own_scores >= least) & (own_scores > 0)][:_CANDIDATES]):
            if words := _as_words(knowledge.server.index, repeats, starts, runs.length):
                expected = max(runs.expected[run], _in_general_text(repeats, words))
                if (score := float(_scores(runs.uses[run], expected))) > 0:
                    yield _Candidate(score, words, starts[:, None] + np.arange(runs.length))


def _occurrences(runs: Runs, ids: Ints) -> Iterator[tuple[int, Ints]]:
    wanted = np.isin(runs.ids, ids, kind="table")
    positions, own = runs.positions[wanted], runs.ids[wanted]
    return ((run, positions[own == run]) for run in ids.tolist())


def _as_words(index: PhraseIndex, repeats: Repeats, starts: Ints, length: int) -> list[str] | None:
    """The words of a run, or None if it could not stand as a phrase."""
    origins = repeats.sample.origins[starts]
    cut = origins[index.word_starts[origins] & index.word_starts[origins + length]]
    if len(cut) < _WHOLE_WORDS * len(starts):
        return None
    (words,) = index.sentences(cut[0], cut[0] + length)
    opens, closes = (~repeats.is_text[repeats.sample.units[starts + offset]] for offset in (-1, length))
    slight = (length == 1 and (is_han(words[0]) or len(words[0]) == 1) and words[0].isalpha()) or words[0].isdigit()
    if says_nothing(words) or (dangles(words) and closes.mean() < 0.5) or (slight and (opens & closes).mean() < 0.5):
        return None
    return words


def _in_general_text(repeats: Repeats, words: list[str]) -> float:
    """The uses that word frequencies predict for a sample of this size: the background lacks many ordinary words."""
    size = repeats.spaced_units if is_spaced(words[0]) else repeats.other_units * _WORDS_A_CHARACTER
    return float(size * (2 * lexicon().frequency(words)).prod())
