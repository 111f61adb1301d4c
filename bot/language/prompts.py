"""The ways to read a prompt's end: 今天早上吃 may end with the word 吃, or inside 吃饭."""

from typing import NamedTuple

from lm.text import Unit, cut, fold, is_han, is_spaced

_LONGEST_PARTIAL = 3  # Han characters


class Reading(NamedTuple):
    tokens: tuple[str, ...]
    partial: str  # how the next word begins; empty if the prompt ends between words


def readings(prompt: str, unit: Unit) -> list[Reading]:
    """The first one takes the prompt as it is cut."""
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
            found.append(Reading(tuple(cut(folded[:-size], unit)), folded[-size:]))
    return found
