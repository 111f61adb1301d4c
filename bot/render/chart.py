"""A trend as a PNG. It has its own white ground, so it reads the same in dark and light themes."""

import io
import math
from itertools import pairwise
from typing import TYPE_CHECKING

from PIL import Image, ImageDraw

from bot.i18n import _
from bot.render.answers import usage
from bot.render.lettering import Lettering
from bot.render.trends import ceiling, label, share, span, title, when

if TYPE_CHECKING:
    from bot.language.trends import Series, Trend

# Okabe and Ito's colours, which the colour-blind can tell apart. Each has a shape too: its corners and its turn.
SERIES = (("#0072b2", 24, 0), ("#d55e00", 4, 0), ("#009e73", 3, 0), ("#222222", 4, 45), ("#cc79a7", 3, 180))
_PAPER, _INK, _SOFT_INK, _GRID, _SILENCE = "#ffffff", "#1a1a1a", "#555555", "#d9d9d9", "#ececec"

# Pillow does not smooth lines, so all is drawn at twice the final size. On a phone, the type is about 12 px.
_OVERSAMPLING = 2
_WIDTH, _MARGIN, _PLOT_HEIGHT = 1800, 56, 760
_TITLE_TYPE, _TYPE, _ROW = 72, 60, 88
_LINE, _MARKER = 9, 19
_MOST_GRID_LINES = 5


def chart(answer: "Trend") -> bytes:
    """For a trend in which some phrase has a peak."""
    output = io.BytesIO()
    _Chart(answer).draw().reduce(_OVERSAMPLING).save(output, "PNG", compress_level=3)
    return output.getvalue()


def _grid(highest: float) -> list[float]:
    """Round shares from zero to the highest or just above."""
    power = 10.0 ** math.floor(math.log10(highest / _MOST_GRID_LINES))
    step = next(power * times for times in (1, 2, 5, 10) if round(highest / power / times, 6) <= _MOST_GRID_LINES)
    return [step * line for line in range(math.ceil(round(highest / step, 6)) + 1)]


class _Chart:
    def __init__(self, answer: "Trend") -> None:
        self._answer, self._type, self._grid = answer, Lettering(_TYPE), _grid(ceiling(answer))
        self._has_thin = any(bucket.thin for bucket in answer.buckets)
        self._has_silence = not all(bucket.messages for bucket in answer.buckets)
        self._left = _MARGIN + max(self._type.width(share(value)) for value in self._grid) + 24
        self._right = _WIDTH - _MARGIN
        self._slot = (self._right - self._left) / len(answer.buckets)
        self._top = _MARGIN + _ROW * (len(answer.series) + 3) + (_ROW // 3 if self._has_thin else 0)
        self._bottom = self._top + _PLOT_HEIGHT
        height = self._bottom + _ROW * (1 + (self._has_thin or self._has_silence)) + _MARGIN
        self._image = Image.new("RGB", (_WIDTH, height), _PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def draw(self) -> Image.Image:
        self._heading()
        self._axes()
        self._dates()
        self._key()
        for number, series in reversed(list(enumerate(self._answer.series))):
            self._plot(number, series)
        return self._image

    def _x(self, bucket: float) -> float:
        return self._left + (bucket + 0.5) * self._slot

    def _y(self, value: float) -> float:
        return self._bottom - value / self._grid[-1] * _PLOT_HEIGHT

    def _heading(self) -> None:
        y = _MARGIN + _ROW / 2 - 8
        Lettering(_TITLE_TYPE).write(self._pen, _MARGIN, y, title(self._answer.step), _INK)
        self._type.write(self._pen, _MARGIN, y + _ROW, span(self._answer), _SOFT_INK)
        for number, series in enumerate(self._answer.series):
            row, count = y + _ROW * (number + 2.2), usage(series.count, None)
            self._pen.line([_MARGIN, row, _MARGIN + 100, row], SERIES[number][0], _LINE)
            self._marker(number, _MARGIN + 50, row, _MARKER + 4)
            x = _MARGIN + 128
            name = self._type.fitted(label(series.text), self._right - x - self._type.width(count) - 40)
            self._type.write(self._pen, x, row, name, _INK)
            self._type.write(self._pen, x + self._type.width(name) + 40, row, count, _SOFT_INK)

    def _axes(self) -> None:
        for at, bucket in enumerate(self._answer.buckets):
            if not bucket.messages:
                self._pen.rectangle([self._x(at - 0.5), self._top, self._x(at + 0.5), self._bottom], _SILENCE)
        for value in self._grid:
            y = self._y(value)
            self._pen.line([self._left, y, self._right, y], _GRID if value else _SOFT_INK, 3)
            self._type.write(self._pen, self._left - 24, y, share(value), _SOFT_INK, align=1)

    def _dates(self) -> None:
        answer = self._answer
        names = [when(bucket.start, answer.step, short=True) for bucket in answer.buckets]
        room = max(map(self._type.width, names))
        stride = math.ceil((room + 70) / self._slot)
        inside = [at for at in range(len(names)) if room / 2 + 16 <= self._x(at) <= _WIDTH - room / 2 - 16]
        for at in inside[::stride]:
            self._pen.line([self._x(at), self._bottom, self._x(at), self._bottom + 26], _SOFT_INK, 3)
            self._type.write(self._pen, self._x(at), self._bottom + 68, names[at], _SOFT_INK, align=0.5)

    def _key(self) -> None:
        x, y = self._left, self._bottom + _ROW + 76
        if self._has_thin:
            text = _("Too few messages to tell")
            self._pen.circle((x + 22, y), 20, _PAPER, _SOFT_INK, 5)
            self._type.write(self._pen, x + 64, y, text, _SOFT_INK)
            x += self._type.width(text) + 130
        if self._has_silence:
            self._pen.rectangle([x, y - 24, x + 48, y + 24], _SILENCE, _GRID, 3)
            self._type.write(self._pen, x + 68, y, _("No messages"), _SOFT_INK)

    def _plot(self, number: int, series: "Series") -> None:
        """Thin buckets join only each other, faintly. One that is off the scale is an arrow above it."""
        colour, radius = SERIES[number][0], min(_MARKER, 0.42 * self._slot)
        points = {
            at: (self._x(at), self._y(value))
            for at, value in enumerate(series.shares)
            if value is not None and self._y(value) > self._top - 1
        }
        for before, after in pairwise(points):
            thin = self._answer.buckets[before].thin
            if after == before + 1 and thin == self._answer.buckets[after].thin:
                self._pen.line([points[before], points[after]], colour, 2 if thin else _LINE)
        for at, bucket in enumerate(self._answer.buckets):
            if at in points:
                self._marker(number, *points[at], radius, hollow=bucket.thin)
            elif bucket.messages:
                self._marker(number, self._x(at), self._top, radius, hollow=True)
                self._type.write(self._pen, self._x(at), self._top - 48, "↑", colour, align=0.5)

    def _marker(self, number: int, x: float, y: float, radius: float, *, hollow: bool = False) -> None:
        colour, corners, turn = SERIES[number]
        radius *= 1 + 3 / corners**2  # so that the shapes look alike in size
        self._pen.regular_polygon((x, y, radius), corners, turn, colour)
        if hollow:
            self._pen.regular_polygon((x, y, radius - 5 / math.cos(math.pi / corners)), corners, turn, _PAPER)
