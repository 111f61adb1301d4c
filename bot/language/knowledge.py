"""A server's messages over the background: what every answer is worked out from."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.i18n import _
from bot.language.blocklist import Blocklist
from bot.language.corpus import Corpus
from bot.language.lexicon import lexicon
from bot.language.spellings import to_traditional
from bot.problems import Problem
from lm.compiled import Ids
from lm.model import NgramModel
from lm.text import compose, fold, is_han, tokenize

_TRADITIONAL_SHARE = 0.1  # of all tokens; in traditional text, a third or so differ from simplified
_COMMON = 4e-5  # frequency
_ENOUGH_TO_TELL = 200  # tokens


def occurrences(model: NgramModel, words: Sequence[str]) -> Ids:
    return model.occurrences[model.vocabulary.encode(words)]


@dataclass(frozen=True)
class Knowledge:
    server: Corpus
    background: Corpus
    yardstick: list[list[str]]
    blocklist: Blocklist

    @property
    def background_words(self) -> NgramModel:
        """The background's model in the server's unit."""
        return self.background.words if self.server.unit == "word" else self.background.chars

    def tokenize(self, text: str) -> list[str]:
        return tokenize(text, self.server.unit)

    def read(self, text: str) -> list[str]:
        """The tokens of a text that someone asks about, which the answer would repeat."""
        tokens = self.tokenize(text)
        if not tokens:
            raise Problem(_("Give some text, such as 今天早上吃."))
        if self.blocklist.blocks(tokens):
            raise Problem(_("That text holds a phrase that this server has blocked: try it without."))
        return tokens

    def spell(self, tokens: Sequence[str], prompt: str = "") -> list[str]:
        """As people here type them. Words from the background take the server's script, or else the prompt's."""
        here, elsewhere = (occurrences(model, tokens).tolist() for model in (self.server.words, self.background_words))
        traditional = not all(here) and self._writes_traditional(prompt)
        spelt = []
        for token, times_here, times_elsewhere in zip(tokens, here, elsewhere, strict=True):
            if times_here:
                spelt.append(self.server.spellings.commonest(token, times_here))
            elif is_han(token):
                spelt.append(to_traditional(token) if traditional else token)
            else:
                spelt.append(self._background_spelling(token, times_elsewhere))
        return spelt

    def _background_spelling(self, token: str, times: int) -> str:
        """A common word's capital comes from opening a sentence, so it is dropped."""
        typed = self.background.spellings.commonest(token, times)
        is_common = typed == token.capitalize() and lexicon().frequency([token])[0] > _COMMON
        return token if is_common and token.partition("'")[0] != "i" else typed

    def _writes_traditional(self, prompt: str) -> bool:
        tokens = self.server.words.token_count
        if self.server.spellings.traditional > _TRADITIONAL_SHARE * tokens:
            return True
        pairs = zip(compose(prompt), fold(prompt), strict=True)
        return tokens < _ENOUGH_TO_TELL and any(typed != folded and is_han(folded) for typed, folded in pairs)
