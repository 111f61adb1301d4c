import io
import json
import threading
from datetime import UTC, datetime

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from bot.i18n import LANGUAGES, speaking
from bot.language.trends import MOST_BUCKETS, Bucket, Series, Trend, trend
from bot.messages import DAY, Message, now
from bot.problems import Problem
from bot.render import chart
from bot.render import trends as render
from bot.render.lettering import Lettering
from bot.render.styles import DISCORD, TERMINAL
from bot.service import blocking, learning, trends
from tests.support import teach
from tests.trends.support import knowledge_of, run

MONDAY = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp() * 1000)


def day(number, total, hotpot):
    return [("去吃火锅" if at < hotpot else "你好", at + 1, MONDAY + number * DAY + at) for at in range(total)]


def week(*more):
    return [message for number in range(7) for message in day(number, 40, 4)] + list(more)


def trend_of(messages, *phrases):
    return trend(knowledge_of(messages), phrases or ["火锅"], now())


async def teach_week(server):
    messages = [Message(-key, *fields) for key, fields in enumerate(week(), 10**6)]
    await learning.learn(server, messages, learning.TYPED)


def pixels(png, colour):
    counts = Image.open(io.BytesIO(png)).getcolors(1 << 20)
    return sum(count for count, value in counts if value == tuple(bytes.fromhex(colour[1:])))


def test_a_busy_day_does_not_raise_the_share():
    answer = trend_of(day(0, 40, 10) + day(20, 200, 20))
    (series,) = answer.series
    assert [value for value in series.shares if value is not None] == [0.25, 0.1]
    assert (series.count, series.speakers, series.peak) == (30, 20, 0)


def test_a_message_counts_once_in_either_script():
    (series,) = trend_of([("火鍋火锅火锅", 1, MONDAY), ("你好", 2, MONDAY)], "火鍋", "火锅").series
    assert (series.text, series.count, series.shares) == ("火鍋", 1, [0.5])


@pytest.mark.parametrize(
    ("days", "step"),
    [(0.5, "hour"), (4, "6 hours"), (20, "day"), (100, "week"), (500, "month"), (2000, "quarter"), (7000, "year")],
)
def test_the_step_suits_the_history(days, step):
    answer = trend_of([("火锅", 1, MONDAY - int(days * DAY * at / 600)) for at in range(600)])
    assert answer.step == step
    first = datetime.fromtimestamp(answer.buckets[0].start / 1000, UTC)
    assert first.minute == 0
    assert step != "week" or first.weekday() == 0
    assert step != "quarter" or (first.month % 3, first.day) == (1, 1)


def test_a_quiet_server_gets_wider_buckets():
    assert trend_of([message for number in range(40) for message in day(number, 4, 1)]).step == "week"


def test_a_silent_day_is_no_zero_and_a_thin_one_no_peak():
    answer = trend_of(week(*day(8, 1, 1), *day(13, 40, 0)))
    (series,) = answer.series
    assert (series.shares[7], series.shares[8], series.shares[13]) == (None, 1, 0)
    assert [at for at, bucket in enumerate(answer.buckets) if bucket.thin] == [8]
    assert series.shares[series.peak] == render.ceiling(answer) == 0.1
    assert "███████······▁" in render.trend(answer, TERMINAL)


@pytest.mark.parametrize("time", [1000, -DAY, MONDAY - 400 * DAY, MONDAY + 400 * DAY, 2**62])
def test_a_stray_date_does_not_squash_the_chart(time):
    answer = trend_of(week(("火锅", 1, time)))
    assert (answer.strays, answer.buckets) == (1, trend_of(week()).buckets)
    assert (answer.series[0].count, sum(answer.series[0].counts)) == (29, 28)
    assert "1 message is dated far from the rest" in render.trend(answer, TERMINAL)


async def test_undated_messages_are_counted_but_not_charted():
    mixed = trend_of(week(("火锅", None, None)))
    assert (mixed.series[0].count, sum(mixed.series[0].counts)) == (29, 28)
    assert "1 message has no date" in render.trend(mixed, TERMINAL)
    undated = trend_of([("火锅", None, None)])
    assert await render.picture(undated) is None
    assert render.trend(undated, TERMINAL).startswith("火锅 · 1 message\nNo message here has a date")


@given(
    st.lists(st.tuples(st.booleans(), st.none() | st.integers(-DAY, 2 * MONDAY) | st.integers(MONDAY, MONDAY + DAY)))
)
def test_every_message_is_accounted_for(entries):
    answer = trend_of([("火锅" if holds else "你好", 1, time) for holds, time in entries])
    assert sum(bucket.messages for bucket in answer.buckets) + answer.undated + answer.strays == len(entries)
    assert answer.series[0].count == sum(holds for holds, _time in entries)
    assert all(value is None or 0 <= value <= 1 for value in answer.series[0].shares)
    assert len(answer.buckets) <= MOST_BUCKETS or answer.step == "year"


async def test_bad_input_is_refused(server):
    await teach(server, "臭豆腐")
    await blocking.block(server, "臭豆腐")
    for text, reason in [(" ", "Give some text"), ("a|b|c|d|e|f", "at most 5"), ("火锅 | 臭豆腐", "blocked")]:
        with pytest.raises(Problem, match=reason):
            await trends.trend(server, text)


async def test_the_chart_is_drawn_off_the_loop_and_outside_the_lock(server, monkeypatch):
    await teach_week(server)
    seen = []
    monkeypatch.setattr(chart, "chart", lambda _answer: seen.append((threading.current_thread(), server.is_in_use)))
    await render.picture(await trends.trend(server, "火锅"))
    ((thread, locked),) = seen
    assert thread is not threading.main_thread() and not locked


@pytest.mark.parametrize("language", LANGUAGES)
async def test_the_chart_is_opaque_and_shows_each_phrase(language):
    with speaking(language):
        picture = await render.picture(trend_of(week(*day(8, 1, 1)), "火锅", "你好"))
    assert Image.open(io.BytesIO(picture.png)).mode == "RGB"
    assert [pixels(picture.png, colour) > 1500 for colour, *_shape in chart.SERIES[:3]] == [True, True, False]
    assert "火锅" in picture.alt_text and "10%" in picture.alt_text


@pytest.mark.parametrize("character", "锅鍋😂あ한łяกم")
def test_packaged_fonts_have_a_glyph(character):
    def ink(text):
        image = Image.new("L", (80, 80))
        Lettering(40).write(ImageDraw.Draw(image), 10, 40, text, "white")
        return image.tobytes()

    assert ink(character) not in (ink("\U0010fffd"), ink(" "))


def test_a_long_label_is_cut_to_fit():
    lettering = Lettering(40)
    fitted = lettering.fitted("很长😂 " * 200, 500)
    assert fitted.endswith("…") and 400 < lettering.width(fitted) <= 500


@given(st.text(min_size=1, max_size=4).map(lambda text: text * 300))
@example("*" * 1500)
@example("😂" * 1500)
@example(f"<a:{'x' * 32}:{'1' * 20}>" * 20)
def test_texts_stay_within_discords_limits(text):
    buckets = [Bucket(MONDAY + at * 7 * DAY, 10**8, at == 1) for at in range(57)]
    series = Series(text, 10**9, 10**6, [10**7] * 57, [0.1] * 57, 0)
    answer = Trend("week", buckets, [series] * 5, 10**10, 10**8, 10**8)
    assert DISCORD.size(render.trend(answer, DISCORD)) <= 2000
    assert DISCORD.size(render.alt_text(answer)) <= 1024


def test_markup_stays_text():
    shown = render.trend(trend_of(week(), "火锅", "@everyone ||x||", "<@&42>"), DISCORD)
    assert "@everyone" not in shown and "||" not in shown and "\\<@&42>" in shown


async def test_the_terminal_saves_the_chart(service, server, tmp_path, capsys):
    await teach_week(server)
    await run(service, "trend", "火锅 | 烧烤", "--output", "out.png", "--json")
    data = json.loads(capsys.readouterr().out)
    assert [series["count"] for series in data["series"]] == [28, 0]
    assert Image.open(tmp_path / "out.png").format == "PNG"
    for text, output, reason in [
        ("火锅", "out.jpg", "ends in .png"),
        ("火锅", "missing/out.png", "Cannot write"),
        ("烧烤", "none.png", "no chart was saved"),
    ]:
        with pytest.raises(Problem, match=reason):
            await run(service, "trend", text, "--output", output)


async def test_one_file_cannot_take_a_chart_for_each_line(service, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"hello\n")))
    await run(service, "trend", "-", "--output", "out.png")
    assert "one chart" in capsys.readouterr().err


async def test_an_empty_server_is_no_error(service, capsys):
    await run(service, "trend", "火锅")
    await run(service, "top")
    assert capsys.readouterr().out.count("taught me nothing yet") == 2
