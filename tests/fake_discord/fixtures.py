import pytest

from tests.fake_discord import BotProcess, FakeDiscord


@pytest.fixture
async def fake():
    async with FakeDiscord() as fake:
        yield fake
    assert fake.rest.unknown == []


@pytest.fixture
def start_bot(fake):
    """`bot = await start_bot().connected()` runs the real program on the test's data folder."""
    started = []

    def start(**changes):
        started.append(BotProcess(fake, **changes))
        return started[-1]

    yield start
    for bot in started:
        bot.discard()
