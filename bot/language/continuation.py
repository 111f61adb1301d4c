"""Continuing a text with the best ending that may be said."""

from dataclasses import dataclass
from random import Random

from bot.i18n import _
from bot.language import polish
from bot.language.knowledge import Knowledge
from bot.language.openings import rounds
from bot.language.options import Length, Wildness
from bot.language.prompts import readings
from bot.language.ranking import Draft
from bot.language.walk import SENTENCE_ENDS, covered
from bot.language.writer import Writer
from bot.problems import Problem
from lm.text import detokenize

_WELL_ATTESTED = 3  # characters of the prompt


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


def continue_text(
    knowledge: Knowledge, prompt: str, random: Random, length: Length = "medium", wildness: Wildness = "normal"
) -> Continuation:
    typed = knowledge.read(prompt)
    writer, closers = Writer(knowledge, typed, random, length, wildness), polish.closers(typed)
    for draft in writer.drafts(rounds(writer.sources, readings(knowledge, prompt), writer.topic, random)):
        added = _spelt(knowledge, prompt, draft, closers)
        if len(added) <= writer.size.most_characters and writer.may_say(prompt + added, typed):
            coverage = covered(draft.context)
            return Continuation(
                prompt,
                added,
                guess=coverage < min(_WELL_ATTESTED, covered(typed)),
                backed_off=coverage < covered(typed),
                context=detokenize(draft.context),
                on_background=draft.on_background,
                messages=len(knowledge.server),
            )
    raise Problem(_("Nothing fit to say follows that text: try other words."))


def _spelt(knowledge: Knowledge, prompt: str, draft: Draft, closers: list[str]) -> str:
    new = list(draft.new)
    stop = [new.pop()] if new[-1] in SENTENCE_ENDS else []
    spelt = [*knowledge.spell(new, prompt), *closers, *stop]
    rest = spelt.pop(0)[len(draft.reading.partial) :] if draft.reading.partial else ""
    return rest + detokenize(spelt, after=prompt + rest)
