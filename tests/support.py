"""Helpers that tests of several parts share."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from bot.messages import Message
from bot.service import learning

ROOT = Path(__file__).parent.parent
_keys = itertools.count(1)


async def teach(server, *texts, **fields):
    """Learn each text as a message of its own, and return the messages."""
    messages = [Message(-next(_keys), text, **fields) for text in texts]
    await learning.learn(server, messages, learning.TYPED)
    return messages


def bytes_on_disk(folder):
    """Read in another process: closing a descriptor here would drop this process's SQLite locks."""
    script = "import sys, pathlib; [sys.stdout.buffer.write(p.read_bytes()) for p in pathlib.Path(sys.argv[1]).rglob('*') if p.is_file()]"  # noqa: E501
    return subprocess.run([sys.executable, "-c", script, str(folder)], capture_output=True, check=True).stdout


def environment(**changes):
    return {**os.environ, "PYTHONPATH": str(ROOT), **changes}


def jiehua(*arguments, stdin="", **changes):
    """Run the real program on the test's data folder. Keywords set environment variables."""
    command = [sys.executable, "-m", "bot", *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=environment(**changes), timeout=120
    )


def jiehua_json(*arguments, **keywords):
    result = jiehua(*arguments, "--json", **keywords)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
