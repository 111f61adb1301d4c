"""`jiehua run` in a process of its own, aimed at a fake."""

import asyncio
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.fake_discord.payloads import TOKEN
from tests.fake_discord.server import until
from tests.support import environment

LAUNCHER = Path(__file__).with_name("launcher.py")


class BotProcess:
    """Keywords set environment variables."""

    def __init__(self, fake, **changes):
        self._fake = fake
        self._sessions_before = list(fake.gateway.sessions.values())
        self._shards = [int(shard) for shard in changes.get("JIEHUA_SHARD_IDS", "0").split(",")]
        with tempfile.NamedTemporaryFile(suffix=".log", delete=False) as log:
            self._log = Path(log.name)
            self.process = subprocess.Popen(
                [sys.executable, "-P", LAUNCHER, str(fake.port), "run"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(**{"DISCORD_TOKEN": TOKEN, **changes}),
            )

    @property
    def output(self):
        """Standard output and standard error so far."""
        return self._log.read_text(encoding="utf-8")

    def _has_identified(self):
        sessions = [self._fake.gateway.sessions.get(shard) for shard in self._shards]
        return all(new and not any(new is old for old in self._sessions_before) for new in sessions)

    async def connected(self):
        """The first start on a machine compiles the kernels."""
        await until(lambda: self._has_identified() or self.process.poll() is not None, seconds=300)
        assert self.process.poll() is None, self.output
        return self

    async def exit_status(self):
        return await asyncio.to_thread(self.process.wait, 300)

    async def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(number)
        return await self.exit_status()

    def discard(self):
        self.process.kill()
        self.process.wait()
        self._log.unlink()
