"""What comes next, as an input method would offer it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from bot.language import polish
from bot.language.blend import Blend, prefix_logs
from bot.language.index import PhraseIndex, is_filler
from bot.language.knowledge import Knowledge, occurrences
from bot.language.lexicon import lexicon
from bot.language.prompts import Reading, readings
from bot.language.walk import sources_of
from lm.batch import Batch
from lm.compiled import Ids, Ints
from lm.text import characters, cut, detokenize, in_characters, is_han, is_spaced

_PER_CONTEXT = 12  # the commonest followers of each context are scored
_LONGEST_PHRASE = 8  # characters; counts are of what follows the longest end of the prompt that was seen
_COUNTING_EFFORT = 200_000  # positions looked at; after a common phrase only the likeliest words are counted
_PLACES_CUT, _LONGEST_WORD = 40, 4
_MOSTLY = 0.7  # 面 gives way to 面条 where that is this share of what begins with it


@dataclass(frozen=True)
class Suggestion:
    text: str  # only what follows the prompt
    probability: float  # that the text goes on with exactly this
    count: int  # times that it followed `context` on this server


@dataclass(frozen=True)
class Suggestions:
    prompt: str
    suggestions: list[Suggestion]
    context: str  # the longest end of the prompt that this server has gone on from, folded
    on_background: bool
    messages: int


class _Way(NamedTuple):
    """A word, and the reading of the prompt that it follows."""

    reading: Reading
    word: str

    @property
    def rest(self) -> str:
        return self.word[len(self.reading.partial) :]

    @property
    def finishes_spaced_word(self) -> bool:
        return is_spaced(self.reading.partial)


def suggest(knowledge: Knowledge, prompt: str, limit: int = 10, latest: int | None = None) -> Suggestions:
    """With `latest`, phrases are counted in only so many of the newest characters."""
    typed = knowledge.read(prompt)
    blend, ways = Blend(knowledge), readings(knowledge, prompt)
    index, units = knowledge.server.index, in_characters(typed)
    context, following, firsts = _seen_after(index, units, latest)
    candidates = dict.fromkeys(_candidates(knowledge, ways))
    if knowledge.server.unit == "word" and is_han(typed[-1]):
        candidates |= dict.fromkeys(_Way(ways[0], word) for word in _cut_afresh(index, following))
    chances = _chances(blend, ways[0], list(candidates))
    # In English, offer either the ends of the word being typed or the words after it, not a jumble of both.
    finishing = sum(p for way, p in chances.items() if way.finishes_spaced_word) > 0.5
    chances = {way: p for way, p in chances.items() if way.finishes_spaced_word == finishing}
    if finishing:
        context, following, firsts = _seen_after(index, units[: len(ways[-1].tokens) - len(ways[0].tokens)], latest)
    affordable = max(2 * limit, _COUNTING_EFFORT // (len(following) + 1))
    chances = dict(sorted(chances.items(), key=lambda item: (-item[1], item[0].word))[:affordable])
    counts = {way: _times(index, following, firsts, way.word if finishing else way.rest) for way in chances}
    if finishing and not context:
        counts = dict(
            zip(chances, occurrences(knowledge.server.words, [way.word for way in chances]).tolist(), strict=True)
        )
    elif not finishing and len(context) in (len(units), _LONGEST_PHRASE):
        # Witten-Bell: what this server said after these very words outweighs the models as it piles up.
        weight = np.count_nonzero(np.bincount(firsts))
        chances = {way: (counts[way] + weight * p) / (len(following) + weight) for way, p in chances.items()}

    earlier = typed[: len(typed) - len(ways[0].tokens)]
    chosen = list(
        islice(
            (
                way
                for way in _distinct(chances)
                if knowledge.blocklist.allows([way.word], (*earlier, *way.reading.tokens))
            ),
            limit,
        )
    )
    suggestions = [
        Suggestion(
            spelt[len(way.reading.partial) :] if way.reading.partial else detokenize([spelt], after=prompt),
            float(chances[way]),
            counts[way],
        )
        for way, spelt in zip(chosen, knowledge.spell([way.word for way in chosen], prompt), strict=True)
    ]
    on_background = blend.share < 0.5 and not (suggestions and suggestions[0].count)
    return Suggestions(prompt, suggestions, detokenize(context), on_background, len(knowledge.server))


def _distinct(chances: dict[_Way, float]) -> Iterator[_Way]:
    """Best first, and of Han texts that begin one another only one."""
    ranked = sorted(chances, key=lambda way: (-chances[way], way.word))
    given: list[str] = []
    for way in ranked:
        rest = way.rest
        if is_han(rest):
            rivals = (other.rest for other in ranked if chances[other] >= _MOSTLY * chances[way])
            if any(rival.startswith(rest) and rival != rest for rival in rivals):
                continue
            if any(rest.startswith(other) or other.startswith(rest) for other in given):
                continue
            given.append(rest)
        yield way


def _candidates(knowledge: Knowledge, ways: list[Reading]) -> list[_Way]:
    found: dict[_Way, None] = {}
    for source in sources_of(knowledge):
        for reading in ways:
            gathered = 0
            for length in range(min(len(reading.tokens), source.model.order - 1), -1, -1):
                if length == 0 and gathered >= (_PER_CONTEXT if reading.partial or not source.is_server else 1):
                    break
                for context in source.contexts(reading.tokens, length):
                    words = source.commonest(context, reading.partial, _PER_CONTEXT if context else 3 * _PER_CONTEXT)
                    if not (reading.partial or (source.is_server and length)):
                        words = [word for word in words if polish.keeps_language(ways[0].tokens, [word])]
                    found |= dict.fromkeys(_Way(reading, word) for word in words if not is_filler(word))
                    gathered += len(words)
    if is_spaced(ways[-1].partial) and (word := lexicon().complete(ways[-1].partial)) not in (None, ways[-1].partial):
        found[_Way(ways[-1], word or "")] = None
    return list(found)


def _cut_afresh(index: PhraseIndex, following: Ints) -> list[str]:
    """The words that the text at these positions begins with. 吃面条 was learned as 吃面 / 条, and holds 面条."""
    pieces = {"".join(index.sentences(at, at + _LONGEST_WORD)[0]) for at in following[-_PLACES_CUT:].tolist()}
    return sorted({cut(piece)[0] for piece in pieces if is_han(piece)})


def _chances(blend: Blend, plain: Reading, ways: list[_Way]) -> dict[_Way, float]:
    """The word model, summed over the readings that spell the same text; for Han, half of it the character model."""
    words = Batch.of([*((*way.reading.tokens, way.word) for way in ways), plain.tokens])
    chars = words.split(characters)
    word_logs = prefix_logs(blend.words(words).probability, words)
    *char_logs, prompt_char_log = prefix_logs(blend.chars(chars).probability, chars)
    *weights, plain_weight = (10 ** (np.array(word_logs) - max(word_logs))).tolist()
    total = plain_weight + sum(weight for way, weight in zip(ways, weights, strict=True) if way.reading.partial)

    same_text: dict[tuple[bool, str], list[tuple[float, float, _Way]]] = {}
    for way, weight, char_log in zip(ways, weights, char_logs, strict=True):
        same_text.setdefault((way.finishes_spaced_word, way.rest), []).append((weight, char_log, way))
    chances = {}
    for group in same_text.values():
        _weight, char_log, way = max(group)
        by_words = sum(weight for weight, *_others in group) / total
        chances[way] = (by_words + 10 ** (char_log - prompt_char_log)) / 2 if is_han(way.word) else by_words
    return chances


def _seen_after(index: PhraseIndex, units: list[str], latest: int | None) -> tuple[list[str], Ints, Ids]:
    """The longest end of the prompt that a message goes on from, each position just after it, and the units there."""
    length, following, firsts = index.going_on_from(index.vocabulary.encode(units[-_LONGEST_PHRASE:]), latest)
    return units[len(units) - length :], following, firsts


def _times(index: PhraseIndex, following: Ints, firsts: Ids, word: str) -> int:
    first, *others = index.vocabulary.encode(characters(word))
    following = following[firsts == first]
    for offset, unit in enumerate(others, 1):
        following = following[index.units_at(following + offset) == unit]
    return len(following)
