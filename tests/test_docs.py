import re
import shlex

from bot.terminal import main
from tests.support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_worked_examples_are_real_output(capsys):
    assert main(["demo"]) == 0
    examples = re.findall(r"^\$ jiehua (.*)\n((?:(?!\$ |```).*\n)+)", (ROOT / "docs/model.md").read_text("utf-8"), re.M)
    assert len(examples) >= 4
    for command, shown in examples:
        capsys.readouterr()
        assert main(shlex.split(command)) == 0
        assert capsys.readouterr().out == shown.rstrip("\n") + "\n"


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_setting_is_in_the_example_file():
    read = set(re.findall(r'"((?:JIEHUA|DISCORD)_[A-Z_]+)"', (ROOT / "bot/settings.py").read_text("utf-8")))
    assert read == set(re.findall(r"^([A-Z_]+)=", (ROOT / ".env.example").read_text("utf-8"), re.M))
