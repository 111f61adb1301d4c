"""A small Discord on 127.0.0.1, for tests of the real process. It is a reading of Discord's docs, not Discord.

It has one server, with one text channel and its threads, and checks no permissions.
A test module gets the `fake` and `start_bot` fixtures with `pytest_plugins = ["tests.fake_discord.fixtures"]`.
"""

from tests.fake_discord.payloads import ALICE, APP, BOB, CHANNEL, GUILD
from tests.fake_discord.process import BotProcess
from tests.fake_discord.server import FakeDiscord, until

__all__ = ["ALICE", "APP", "BOB", "CHANNEL", "GUILD", "BotProcess", "FakeDiscord", "until"]
