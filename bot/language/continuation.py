"""Continuing a text: draw many endings, rank them, and keep the best that may be said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from bot.i18n import _
from bot.language import polish
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge
from bot.language.lexicon import NOUN, lexicon
from bot.language.options import Length, Wildness
from bot.language.prompts import Reading, readings
from bot.language.ranking import Draft, rank
from bot.language.recital import RecitalGuard
from bot.language.topics import Topic
from bot.language.walk import SENTENCE_ENDS, Choice, Source, covered, longest_choice, sources_of
from bot.problems import Problem
from lm.text import characters, detokenize, is_han, is_spaced, is_word


class _Size(NamedTuple):
    least_words: int
    ideal_words: int
    most_characters: int


class _Manner(NamedTuple):
    draws: int
    finalists: int  # one of the best so many is picked at random
    slack: float  # if its score is within this of the best
    context: int  # the most words that a draw depends on


_SIZES = {"short": _Size(1, 2, 20), "medium": _Size(1, 4, 50), "long": _Size(8, 12, 120)}
_MANNERS = {"tame": _Manner(80, 1, 1, 5), "normal": _Manner(64, 3, 0.5, 5), "wild": _Manner(12, 8, 3, 2)}
_PER_CHARACTER = 6  # an opening that covers one more character of the prompt is drawn this much more often
_WELL_ATTESTED = 3  # characters of the prompt; below this an ending is right less than half of the time
_ENOUGH_SEEN = 8  # a rarer context leaves too little to choose from, so shorter ones are drawn from too
_GUARD_CHECKS = 12  # for each round of drafts, since each check scans the server's messages


@dataclass(frozen=True)
class Continuation:
    prompt: str
    added: str
    guess: bool  # it rests on too little of the prompt
    backed_off: bool  # it rests on less than the whole prompt
    context: str  # the end of the prompt that it rests on, folded
    on_background: bool
    messages: int

    @property
    def text(self) -> str:
        return self.prompt + self.added


class _Opening(NamedTuple):
    reading: Reading
    choice: Choice
    context: tuple[str, ...]  # the prompt's words and partial word that the choice was seen after
    lead: tuple[str, ...] = ()  # tokens that come before the choice
    history: tuple[str, ...] | None = None  # what to draw after, if not the prompt

    @property
    def weight(self) -> float:
        """How often to draw from it: more for a longer context, and less than in proportion to its count."""
        return float(self.choice.total**0.7 * _PER_CHARACTER ** (covered(self.context) - self.reading.splits_word))


def continue_text(
    knowledge: Knowledge, prompt: str, random: Random, length: Length = "medium", wildness: Wildness = "normal"
) -> Continuation:
    writer = Writer(knowledge, knowledge.read(prompt), random, length, wildness)
    if (continuation := writer.continuation(prompt)) is None:
        raise Problem(_("Nothing fit to say follows that text: try other words."))
    return continuation


class Writer:
    """Serves one answer, and keeps its look-ups meanwhile."""

    def __init__(
        self,
        knowledge: Knowledge,
        about: Sequence[str],
        random: Random,
        length: Length = "medium",
        wildness: Wildness = "normal",
    ) -> None:
        self._topic = Topic(knowledge, about)
        self._knowledge, self._random = knowledge, random
        self._size, self._manner = _SIZES[length], _MANNERS[wildness]
        self.sources = sources_of(knowledge)
        self.guard = RecitalGuard(knowledge.server.index)

    def continuation(self, prompt: str) -> Continuation | None:
        ways = readings(self._knowledge, prompt)
        typed = self._knowledge.tokenize(prompt)
        closers = polish.closers(typed)
        for openings, sources in self._rounds(ways):
            for draft in self._best(self._drafts(openings, sources)):
                added = self._spell(prompt, draft, closers)
                if len(added) <= self._size.most_characters and self.may_say(prompt + added, typed):
                    coverage = covered(draft.context)
                    return Continuation(
                        prompt,
                        added,
                        guess=coverage < min(_WELL_ATTESTED, covered(typed)),
                        backed_off=coverage < covered(typed),
                        context=detokenize(draft.context),
                        on_background=draft.on_background,
                        messages=len(self._knowledge.server),
                    )
        return None

    def sentences(self, beginnings: list[Reading], *, desperate: bool = False) -> Iterator[Draft]:
        """Ways to finish any of these beginnings, best first. Only `desperate` ones may start a new clause."""
        if desperate:
            for openings, sources in self._rounds(beginnings):
                yield from self._best(self._drafts(openings, sources))
            return
        drafts: list[Draft] = []
        for reading in beginnings:
            for source in self.sources:
                if choice := longest_choice([source], reading.tokens, self._manner.context, go_on=False):
                    opening = _Opening(reading, choice, reading.tokens[-1:])
                    drafts += self._drafts([opening], self.sources, self._manner.draws // len(beginnings) // 2)
        yield from self._best(drafts)

    def fresh_sentences(self, chinese: bool | None) -> Iterator[Draft]:
        """From nothing, in that language."""
        for sources in (self.sources, self.sources[1:]):
            drafts = self._drafts(self._new_clauses(Reading((), ""), sources), sources, chinese=chinese)
            yield from self._best([draft for draft in drafts if chinese in (None, polish.is_chinese(draft.new))])

    def _best(self, drafts: list[Draft]) -> list[Draft]:
        ranked = rank(self._knowledge, drafts, self._topic)
        finalists = [
            draft for draft in ranked[: self._manner.finalists] if draft.score > ranked[0].score - self._manner.slack
        ]
        self._random.shuffle(finalists)
        return [*finalists, *ranked[len(finalists) :]][:_GUARD_CHECKS]

    def may_say(self, text: str, typed: Sequence[str] = ()) -> bool:
        """Whether the blocklist and the recital guard allow a text that begins with what a person typed."""
        tokens = self._knowledge.tokenize(text)
        typed_units = [unit for token in typed for unit in characters(token)]
        units = [unit for token in tokens for unit in characters(token)]
        kept = len(typed_units) - (units[: len(typed_units)] != typed_units)  # a partial word has grown
        return self._knowledge.blocklist.allows(units[kept:], units[:kept]) and not self.guard.recites(tokens, kept)

    def _rounds(self, ways: list[Reading]) -> Iterator[tuple[list[_Opening], Sequence[Source]]]:
        """Openings from the best attested to the most desperate. A round is tried if those before gave nothing."""
        server, background = self.sources
        typed = ways[0].tokens
        if not (typed[-1] in SENTENCE_ENDS and ways[-1].partial == ""):
            own, shared = self._openings(server, ways), self._openings(background, ways)
            own_best, shared_best = (max((covered(o.context) for o in found), default=0) for found in (own, shared))
            if own and (own_best > shared_best or own_best >= covered(typed)):
                yield [opening for opening in own if covered(opening.context) == own_best], self.sources
            yield own + shared, self.sources
            yield shared, [background]
            yield self._stand_ins(ways), self.sources
        for sources in (self.sources, [background], [background]):
            yield self._new_clauses(ways[0], sources), sources

    def _openings(self, source: Source, ways: list[Reading]) -> list[_Opening]:
        openings = []
        for reading in ways:
            seen = 0
            for choice, length in source.first_choices(reading, ways[0]):
                context = (*reading.tokens[len(reading.tokens) - length :], reading.partial)
                openings.append(_Opening(reading, choice, tuple(filter(None, context))))
                seen += choice.total
                if seen >= _ENOUGH_SEEN:
                    break
        return openings

    def _stand_ins(self, ways: list[Reading]) -> list[_Opening]:
        """For an unknown last word, go on from known words of its part of speech."""
        reading, last = ways[0], ways[0].tokens[-1]
        lead: tuple[str, ...] = ()
        if ways[-1].partial and is_spaced(last) and (whole := lexicon().complete(ways[-1].partial)):
            reading, lead, last = ways[-1], (whole,), whole
        source = self.sources[-1]
        everything = source.choice(())
        words = [word for _draw in range(300) if (word := everything.draw(self._random))]
        wanted, *classes = lexicon().classes([last, *words])
        if is_spaced(last) and not last[0].isdigit() and polish.is_chinese(ways[0].tokens):
            wanted = NOUN  # what a foreign word in a Chinese sentence mostly is
        before = reading.tokens if lead else reading.tokens[:-1]
        alike = dict.fromkeys(word for word, name in zip(words, classes, strict=True) if name == wanted)
        choices = [(word, source.going_on((source.id(word),))) for word in list(alike)[:8]]
        return [_Opening(reading, choice, (), lead, (*before, word)) for word, choice in choices if choice]

    def _new_clauses(self, reading: Reading, sources: Sequence[Source]) -> list[_Opening]:
        lead = (",",) if reading.tokens and not is_filler(reading.tokens[-1]) else ()
        choices = [source.going_on(next(source.contexts((), 0))) for source in sources]
        return [_Opening(reading, choice, (), lead, ()) for choice in choices if choice]

    def _drafts(
        self, openings: list[_Opening], sources: Sequence[Source], draws: int = 0, chinese: bool | None = None
    ) -> list[Draft]:
        if not openings:
            return []
        weights = [opening.weight for opening in openings]
        drafts: dict[tuple[tuple[str, ...], ...], Draft] = {}
        for opening in self._random.choices(openings, weights, k=draws or self._manner.draws):
            for new, borrowed in self._walk(opening, sources, chinese):
                key = opening.reading.tokens, new
                if key in drafts or (borrowed and not polish.keeps_language(opening.reading.typed, new)):
                    continue
                if polish.is_well_formed(new, opening.reading.tokens):
                    drafts[key] = Draft(opening.reading, new, opening.context, borrowed)
        return list(drafts.values())

    def _walk(
        self, opening: _Opening, sources: Sequence[Source], chinese: bool | None
    ) -> Iterator[tuple[tuple[str, ...], bool]]:
        """One draw. It yields at each place where the text could stop, with whether the background supplied any."""
        if chinese is None:
            chinese = polish.is_chinese(opening.reading.typed)
        history = list(opening.reading.tokens if opening.history is None else opening.history)
        new, words, size, borrowed = list(opening.lead), 0, 0, False
        choice: Choice | None = opening.choice
        while choice and size <= self._size.most_characters:
            word = self._draw(choice, chinese if not words else None)
            borrowed |= not choice.source.is_server
            if word is None or word in SENTENCE_ENDS:
                if not words:
                    return
                if words >= self._size.least_words:
                    yield (*new, word) if word else tuple(new), borrowed
                    return
                word = ","
            elif word == "," and words >= max(self._size.least_words, 2):
                yield tuple(new), borrowed
                if words >= self._size.ideal_words:
                    return
            new.append(word)
            history.append(word)
            words, size = words + (not is_filler(word)), size + len(word) + is_spaced(word)
            choice = longest_choice(sources, history, self._manner.context, go_on=word == "," or not words)
            if choice is None and words:
                yield tuple(new), borrowed

    def _draw(self, choice: Choice, chinese: bool | None) -> str | None:
        """Keep to the prompt's language where there is a choice: both languages follow a comma or a number."""
        for _attempt in range(1 if chinese is None else min(len(choice), 12)):
            word = choice.draw(self._random)
            if word is None or not is_word(word) or word[0].isdigit() or is_han(word) == chinese:
                break
        return word

    def _spell(self, prompt: str, draft: Draft, closers: list[str]) -> str:
        new = list(draft.new)
        stop = [new.pop()] if new[-1] in SENTENCE_ENDS else []
        spelt = [*self._knowledge.spell(new, prompt), *closers, *stop]
        rest = spelt.pop(0)[len(draft.reading.partial) :] if draft.reading.partial else ""
        return rest + detokenize(spelt, after=prompt + rest)
