import os

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from bot.service import Service
from bot.settings import Settings

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test sees the developer's token, .env, data folder or language."""
    for name in list(os.environ):
        if name.startswith(("JIEHUA_", "DISCORD_")) or name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("JIEHUA_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path / "data")


@pytest.fixture
async def service(settings):
    async with Service(settings) as service:
        yield service


@pytest.fixture
def server(service):
    return service.server("local")
