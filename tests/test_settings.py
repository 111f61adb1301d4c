import re
from pathlib import Path

import pytest

from bot.problems import Problem
from bot.settings import NAMES, Settings
from tests.support import ROOT


def test_the_example_holds_the_defaults_and_the_manual_every_setting(monkeypatch):
    monkeypatch.delenv("JIEHUA_DATA")
    Path(".env").write_bytes((ROOT / ".env.example").read_bytes())
    assert Settings.load() == Settings()
    for page in (".env.example", "docs/operating.md"):
        assert set(re.findall(r"JIEHUA_\w+", (ROOT / page).read_text("utf-8"))) == set(NAMES)


def test_a_file_as_people_save_it_is_read_and_the_environment_wins(monkeypatch):
    text = '\ufeffJIEHUA_UNIT = "Char"\r\nJIEHUA_ORDER=2\r\nJIEHUA_SHARD_COUNT=4 # four\r\nJIEHUA_SHARD_IDS=3，1\r\n'
    Path(".env").write_bytes(text.encode())
    monkeypatch.setenv("JIEHUA_ORDER", "3")
    settings = Settings.load()
    assert (settings.unit, settings.order, settings.shard_count, settings.shard_ids) == ("char", 3, 4, (1, 3))


@pytest.mark.parametrize("line", ["ORDER=0", "UNIT=line", "LISTEN=maybe", "MEMORY_MB=1G", "SHARD_IDS=0"])
def test_a_bad_value_is_named(line):
    name, value = f"JIEHUA_{line}".split("=")
    with pytest.raises(Problem, match=name):
        Settings.parse({name: value})
