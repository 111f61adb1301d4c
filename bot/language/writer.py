"""Drawing many endings and offering the best first, for continuations and for replies alike."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from bot.language import polish
from bot.language.index import is_filler
from bot.language.knowledge import Knowledge
from bot.language.openings import Opening, Round
from bot.language.options import Length, Wildness
from bot.language.ranking import Draft, rank
from bot.language.recital import RecitalGuard
from bot.language.topics import Topic
from bot.language.walk import SENTENCE_ENDS, Choice, Source, longest_choice, sources_of
from lm.text import in_characters, is_han, is_spaced, is_word


class Size(NamedTuple):
    least_words: int
    most_characters: int


class _Manner(NamedTuple):
    draws: int
    finalists: int  # one of the best so many is picked at random,
    slack: float  # if its score is within this of the best
    context: int  # the most words that a draw depends on


_SIZES = {"short": Size(1, 20), "medium": Size(1, 50), "long": Size(8, 120)}
_MANNERS = {"tame": _Manner(80, 1, 1, 5), "normal": _Manner(64, 3, 0.4, 5), "wild": _Manner(12, 8, 3, 2)}
_SHORT_WORDS = 3
_OFFERED = 12  # of each round's drafts, since checking one scans the server's messages
_LANGUAGE_TRIES = 12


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
        self.sources, self.size = sources_of(knowledge), _SIZES[length]
        self._knowledge, self._random, self._manner = knowledge, random, _MANNERS[wildness]
        self.topic, self._guard = Topic(knowledge, about), RecitalGuard(knowledge.server.index)
        self._chinese, self._prefers_short = polish.is_chinese(about), length == "short"

    def drafts(self, rounds: Iterable[Round]) -> Iterator[Draft]:
        """A round is drawn only when the caller has turned down all of the one before."""
        for round in rounds:
            ranked = rank(self._knowledge, self._draw_all(round), self.topic)
            if self._prefers_short:
                ranked = [draft for draft in ranked if len(draft.new) <= _SHORT_WORDS] or ranked
            finalists = [d for d in ranked[: self._manner.finalists] if d.score > ranked[0].score - self._manner.slack]
            self._random.shuffle(finalists)
            yield from [*finalists, *ranked[len(finalists) :]][:_OFFERED]

    def may_say(self, text: str, typed: Sequence[str] = ()) -> bool:
        """Whether the blocklist and the recital guard allow a text that begins with what a person typed."""
        tokens = self._knowledge.tokenize(text)
        typed_units, units = in_characters(typed), in_characters(tokens)
        kept = len(typed_units) - (units[: len(typed_units)] != typed_units)  # a partial word has grown
        return self._knowledge.blocklist.allows(units[kept:], units[:kept]) and not self._guard.recites(tokens, kept)

    def _draw_all(self, round: Round) -> list[Draft]:
        openings, sources, detours = round
        if not openings:
            return []
        drafts: dict[tuple[tuple[str, ...], ...], Draft] = {}
        weights, draws = [opening.weight for opening in openings], max(self._manner.draws - len(detours), 12)
        for opening in [*detours, *self._random.choices(openings, weights, k=draws)]:
            new, borrowed = self._walk(opening, sources)
            draft = Draft(opening.reading, new, opening.context, borrowed, opening.link)
            earlier = drafts.get(key := (opening.reading.tokens, new), draft)
            drafts[key] = max(earlier, draft, key=lambda one: len(one.context))._replace(
                link=max(earlier.link, draft.link)
            )
        return [draft for draft in drafts.values() if self._is_usable(draft)]

    def _is_usable(self, draft: Draft) -> bool:
        """People mix languages, so only the server's own words after the prompt may change it."""
        may_mix = draft.context and not draft.on_background
        keeps_language = {self._chinese, polish.is_chinese(draft.new)} != {True, False}
        return (
            bool(may_mix or keeps_language)
            and not all(map(is_filler, draft.added))
            and polish.is_well_formed(draft.new, draft.reading.tokens)
        )

    def _walk(self, opening: Opening, sources: Sequence[Source]) -> tuple[tuple[str, ...], bool]:
        """One draw up to the end of a sentence or clause, and whether the background supplied any of it.

        It is empty if it ran too long.
        """
        history = list(opening.reading.tokens if opening.history is None else opening.history)
        new, size, borrowed = list(opening.lead), 0, False
        words = sum(not is_filler(token) for token in new)
        choice: Choice | None = opening.choice
        while choice:
            word = choice.draw(self._random) if words and new[-1] != "," else self._draw_first(choice)
            borrowed |= not choice.source.is_server
            if word is None or word in SENTENCE_ENDS:
                if words >= self.size.least_words or not words:
                    return (*new, word) if word else tuple(new), borrowed
                word = ","
            elif word == "," and words >= max(self.size.least_words, 2):
                break
            new.append(word)
            history.append(word)
            words, size = words + (not is_filler(word)), size + len(word) + is_spaced(word)
            if size > self.size.most_characters:
                return (), borrowed
            choice = longest_choice(sources, history, self._manner.context, go_on=word == "," or not words)
        return tuple(new), borrowed

    def _draw_first(self, choice: Choice) -> str | None:
        """Of a clause. It keeps to the language where there is a choice: both languages follow a comma or a number."""
        for _attempt in range(1 if self._chinese is None else min(len(choice), _LANGUAGE_TRIES)):
            word = choice.draw(self._random)
            if word is None or not is_word(word) or word[0].isdigit() or is_han(word) == self._chinese:
                break
        return word
