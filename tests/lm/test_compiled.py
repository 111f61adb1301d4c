import importlib
import shutil
import sys
import tempfile

import pytest

import lm.compiled

PARTS = "from copied.compiled import helper\n\n@helper\ndef part():\n    return {}\n"
WHOLE = (
    "from copied.compiled import kernel\nfrom copied.parts import part\n\n@kernel\ndef whole():\n    return part()\n"
)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Imports afresh a package whose kernel calls a helper from another file."""
    package = tmp_path / "copied"
    package.mkdir()
    shutil.copy(lm.compiled.__file__, package)
    (package / "whole.py").write_text(WHOLE)
    monkeypatch.syspath_prepend(tmp_path)

    def uninstall():
        for name in [name for name in sys.modules if name.partition(".")[0] == "copied"]:
            del sys.modules[name]

    def install(value):
        uninstall()
        (package / "parts.py").write_text(PARTS.format(value))
        importlib.invalidate_caches()
        return importlib.import_module("copied.whole").whole

    yield install
    uninstall()


def test_the_cache_is_used_until_a_helper_changes(install):
    assert install(1)() == 1
    unchanged = install(1)
    assert unchanged() == 1
    assert unchanged.stats.cache_hits
    assert install(200)() == 200


def test_kernels_run_where_no_folder_is_writable(install, monkeypatch, tmp_path):
    def refuse(**options):
        raise PermissionError

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # numba's test of a folder
    assert install(7)() == 7
    assert not list(tmp_path.rglob("*.nbi"))
