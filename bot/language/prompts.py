"""The ways to read a prompt's end: 今天早上吃 may end with the word 吃, or inside 吃饭."""

from typing import NamedTuple

from bot.language.blend import Blend, prefix_logs
from bot.language.knowledge import Knowledge
from lm.batch import Batch
from lm.text import Unit, cut, fold, is_han, is_spaced

_LONGEST_PARTIAL = 3  # Han characters
_TAIL = 16  # tokens; nothing looks further back


class Reading(NamedTuple):
    tokens: tuple[str, ...]
    partial: str  # how the next word begins; empty if the prompt ends between words
    splits_word: bool = False  # `partial` is the tail of what was cut as one word
    log_odds: float = 0.0  # log10 probability of `tokens` over that of the whole prompt as it is cut

    @property
    def typed(self) -> tuple[str, ...]:
        return (*self.tokens, self.partial) if self.partial else self.tokens


def readings(knowledge: Knowledge, prompt: str) -> list[Reading]:
    """Of the prompt's last tokens. The first one takes them as they are cut."""
    found = _cuts(prompt, knowledge.server.unit)
    skipped = max(len(found[0].tokens) - _TAIL, 0)
    found = [reading._replace(tokens=reading.tokens[skipped:]) for reading in found]
    batch = Batch.of([reading.tokens for reading in found])
    logs = prefix_logs(Blend(knowledge).words(batch).probability, batch)
    return [reading._replace(log_odds=log - logs[0]) for reading, log in zip(found, logs, strict=True)]


def _cuts(prompt: str, unit: Unit) -> list[Reading]:
    folded = fold(prompt)
    tokens = tuple(cut(folded, unit))
    found = [Reading(tokens, "")]
    if not tokens or not folded.endswith(tokens[-1]):
        return found
    if is_spaced(tokens[-1]):
        found.append(Reading(tokens[:-1], tokens[-1]))
    elif tokens[-1] in "'-" and len(tokens) > 1 and is_spaced(tokens[-2]) and folded.endswith("".join(tokens[-2:])):
        found.append(Reading(tokens[:-2], "".join(tokens[-2:])))
    elif unit == "word":
        for size in range(1, min(_LONGEST_PARTIAL, len(folded)) + 1):
            if not is_han(folded[-size]):
                break
            found.append(Reading(tuple(cut(folded[:-size], unit)), folded[-size:], size < len(tokens[-1])))
    return found
