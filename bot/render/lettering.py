"""Text on a picture, in fonts that come as packages, so that none need be on the machine."""

from bisect import bisect_right
from importlib.resources import files
from itertools import accumulate, groupby

import regex
from PIL import ImageDraw, ImageFont

from bot.i18n import language
from lm.text import is_emoji

_SIMPLIFIED_FACE, _TRADITIONAL_FACE = 2, 3  # in the collection: each has all characters, in its region's forms
_MOST_CHARACTERS = 120  # more never fit, however narrow
_SCRIPTS = (
    "Arabic Armenian Bengali Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada Khmer Lao Malayalam "
    "Myanmar Oriya Sinhala Tamil Telugu Thai".split()
)
# What the CJK font lacks. Each group is named after the font that has it.
_OTHER_SCRIPT = regex.compile(
    "|".join(rf"(?P<NotoSans{script}>\p{{{script}}})" for script in _SCRIPTS)
    + r"|(?P<NotoSans>[\u0100-\u052f\u1e00-\u1fff])"
).match
# A space between words written right to left stays in their font, so that they keep their order.
_CHARACTERS = regex.compile(r"[\p{Arabic}\p{Hebrew}] (?=[\p{Arabic}\p{Hebrew}])|\X").findall


class Lettering:
    """One size of type. Its font files stay open only as long as it lives."""

    def __init__(self, size: int) -> None:
        face = _TRADITIONAL_FACE if language() == "zh_TW" else _SIMPLIFIED_FACE
        self._main = ImageFont.truetype(str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc"), size, face)
        self._others: dict[str, ImageFont.FreeTypeFont] = {}

    def _font(self, character: str) -> ImageFont.FreeTypeFont:
        name = "NotoEmoji" if is_emoji(character) else (match := _OTHER_SCRIPT(character)) and match.lastgroup
        if not name:
            return self._main
        if name not in self._others:
            self._others[name] = ImageFont.truetype(str(files("manimgx_fonts") / f"{name}[wght].ttf"), self._main.size)
        return self._others[name]

    def _runs(self, text: str) -> list[tuple[str, ImageFont.FreeTypeFont]]:
        return [("".join(run), font) for font, run in groupby(_CHARACTERS(text), self._font)]

    def width(self, text: str) -> float:
        return sum(font.getlength(run) for run, font in self._runs(text))

    def fitted(self, text: str, room: float) -> str:
        """With an ellipsis in place of what does not fit."""
        if len(text) <= _MOST_CHARACTERS and self.width(text) <= room:
            return text
        cuts = [kept + "…" for kept in accumulate(_CHARACTERS(text[:_MOST_CHARACTERS]), initial="")]
        return cuts[bisect_right(cuts, room, lo=1, key=self.width) - 1]

    def write(self, pen: ImageDraw.ImageDraw, x: float, y: float, text: str, colour: str, align: float = 0) -> None:
        """`y` is the middle of the line. `align` is 0 to begin at `x`, 0.5 to centre on it and 1 to end there."""
        x -= align * self.width(text)
        for run, font in self._runs(text):
            pen.text((x, y + 0.36 * font.size), run, colour, font, anchor="ls")
            x += font.getlength(run)
