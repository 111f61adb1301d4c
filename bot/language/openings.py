"""Where a continuation can begin, from the best attested place to the most desperate."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from bot.language import polish
from bot.language.index import is_filler
from bot.language.lexicon import NOUN, lexicon
from bot.language.prompts import Reading
from bot.language.topics import Topic
from bot.language.walk import SENTENCE_ENDS, Choice, Source, covered, longest_choice
from lm.blocks import MAX_ORDER
from lm.text import is_spaced

_PER_CHARACTER = 6  # an opening that covers one more character of the prompt is drawn this much more often
_ENOUGH_SEEN = 8  # a rarer context leaves too little to choose from, so shorter ones are drawn from too
_DETOURS, _DETOUR_PLACES, _DETOUR_REACH = 20, 30, 10  # the reach is in characters after a keyword
_YOUNG, _YOUNG_COVERS = 500, 2  # messages, and characters of the prompt
_STAND_INS, _STAND_IN_DRAWS = 8, 300


class Opening(NamedTuple):
    reading: Reading
    choice: Choice
    context: tuple[str, ...] = ()  # the prompt's words and partial word that the choice was seen after
    lead: tuple[str, ...] = ()  # tokens that come before the choice
    history: tuple[str, ...] | None = None  # what to draw after, if not the prompt
    link: int = 0  # 1: its first word has followed a keyword of the prompt; 2: and the prompt's last word with it

    @property
    def weight(self) -> float:
        """How often to draw from it: more for a longer context, and less than in proportion to its count."""
        return float(self.choice.total**0.7 * _PER_CHARACTER ** (covered(self.context) - self.reading.splits_word))


class Round(NamedTuple):
    openings: list[Opening]
    sources: Sequence[Source]  # for the words after the first
    detours: Sequence[Opening] = ()  # each is drawn from once


def rounds(sources: Sequence[Source], ways: list[Reading], topic: Topic, random: Random) -> Iterator[Round]:
    """Each is for when those before it gave nothing that may be said."""
    server, background = sources
    typed = ways[0].tokens
    if typed[-1] not in SENTENCE_ENDS:
        own, shared = _attested(server, ways), _attested(background, ways)
        if ways[-1].partial.endswith("'"):  # it' is on its way to it's, if any such word is known
            yield Round([opening for opening in own + shared if opening.reading.partial], sources)
        own_best, shared_best = (max((covered(o.context) for o in found), default=0) for found in (own, shared))
        # The ranking would hardly ever choose a young server's few messages, and people want to see it learn.
        holds_its_own = server.index.live < _YOUNG and own_best >= max(shared_best, _YOUNG_COVERS)
        if own and (own_best >= covered(typed) or own_best > shared_best + 1 or holds_its_own):
            yield Round([opening for opening in own if covered(opening.context) == own_best], sources)
        yield Round(own + shared, sources, _on_topic(sources, ways[0], topic, random))
        yield Round(shared, [background])
        yield Round(_stand_ins(background, ways, random), sources)
    yield from new_clauses(sources, ways[0])


def new_clauses(sources: Sequence[Source], reading: Reading) -> Iterator[Round]:
    """Words that have begun a message, after a comma if one is needed."""
    lead = (",",) if reading.tokens and not is_filler(reading.tokens[-1]) else ()
    for chosen in (sources, sources[1:], sources[1:]):
        choices = [source.going_on(next(source.contexts((), 0))) for source in chosen]
        yield Round([Opening(reading, choice, lead=lead, history=()) for choice in choices if choice], chosen)


def _attested(source: Source, ways: list[Reading]) -> list[Opening]:
    openings = []
    for reading in ways:
        seen = 0
        for choice, length in source.first_choices(reading, ways[0]):
            context = (*reading.tokens[len(reading.tokens) - length :], reading.partial)
            openings.append(Opening(reading, choice, tuple(filter(None, context))))
            seen += choice.total
            if seen >= _ENOUGH_SEEN:
                break
    return openings


def _on_topic(sources: Sequence[Source], reading: Reading, topic: Topic, random: Random) -> list[Opening]:
    """Words that have come soon after a keyword, and also after the prompt's last word: 房租 … 涨, and 又 涨."""
    last = reading.tokens[-1]
    found: list[tuple[Source, tuple[str, ...]]] = []
    for source, keyword in product(sources, topic.keywords):
        for place in topic.places(source.index, keyword)[-_DETOUR_PLACES:].tolist() if keyword != last else ():
            text = source.index.sentences(place, place + len(keyword) + _DETOUR_REACH)[0]
            found += [(source, tuple(text[:end])) for end in range(2, len(text)) if text[0] == keyword]
    seen = zip(*(source.has_seen(last, [words[-1] for _source, words in found]) for source in sources), strict=True)
    found = [way for way, known in zip(found, seen, strict=True) if any(known) and way[1][-1] not in SENTENCE_ENDS]
    random.shuffle(found)
    found.sort(key=lambda way: (way[1][-2] != last, len(way[1])))
    openings = []
    for source, words in found[:_DETOURS]:
        history = ("", *words)  # the empty word keeps them from being taken for the start of a message
        if choice := longest_choice([source], history, MAX_ORDER, go_on=words[-1] == ","):
            openings.append(Opening(reading, choice, (last,), words[-1:], history, 1 + (words[-2] == last)))
    return openings


def _stand_ins(source: Source, ways: list[Reading], random: Random) -> list[Opening]:
    """For an unknown last word, go on from known words of its part of speech."""
    reading, last = ways[0], ways[0].tokens[-1]
    lead: tuple[str, ...] = ()
    if ways[-1].partial and is_spaced(last) and (whole := lexicon().complete(ways[-1].partial)):
        reading, lead, last = ways[-1], (whole,), whole
    everything = source.choice(())
    words = [word for _draw in range(_STAND_IN_DRAWS) if (word := everything.draw(random))]
    wanted, *classes = lexicon().classes([last, *words])
    if is_spaced(last) and not last[0].isdigit() and polish.is_chinese(ways[0].tokens):
        wanted = NOUN  # what a foreign word in a Chinese sentence mostly is
    before = reading.tokens if lead else reading.tokens[:-1]
    alike = dict.fromkeys(word for word, name in zip(words, classes, strict=True) if name == wanted)
    choices = [(word, source.going_on((source.id(word),))) for word in list(alike)[:_STAND_INS]]
    return [Opening(reading, choice, lead=lead, history=(*before, word)) for word, choice in choices if choice]
