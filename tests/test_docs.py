"""The manual's examples run, and it keeps up with the product."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from cmem import Settings
from cmem.cli import COMMANDS, build_app
from tests.support import run_cmem

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    """The arguments of each `cmem` command in the page's shell examples."""
    for block in blocks(page, "sh"):
        joined = block.replace("\\\n", " ")
        for found in re.finditer(r"(?:^|&& |\| |-- )(?:\.venv/bin/)?cmem ([^\n|>&]*)", joined, re.MULTILINE):
            yield shlex.split(found[1], comments=True)


@pytest.fixture
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("beside_the_examples")
@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs/recall.md"], ids=lambda path: path.name)
def test_the_examples_that_need_nothing_else_run(page):
    # CI runs the whole of `cmem eval` as a step of its own.
    shown = "".join(run_cmem(*arguments).stdout for arguments in commands(page) if arguments != ["eval"])
    for promised in (line for block in blocks(page, "text") for line in block.splitlines()):
        assert promised.removesuffix("…") in shown
    for program in blocks(page, "python"):
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, env=os.environ)
        assert b"<cmem-memory>" in done.stdout


@each_page
def test_every_example_uses_real_commands_and_options(page):
    for arguments in commands(page):
        command = typer.main.get_command(build_app(arguments))
        for word in arguments:
            command = getattr(command, "commands", {}).get(word, command)
        options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert arguments[0] in COMMANDS
        assert {word for word in arguments if re.fullmatch(r"--?[a-z-]{1,30}", word) and word != "--"} <= options
    for program in blocks(page, "python"):
        compile(program, page.name, "exec")


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[page])
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_command_and_setting_is_in_the_manual():
    assert [name for name in COMMANDS if f"cmem {name}" not in MANUAL] == []
    assert [name for name in Settings.__struct_fields__ if f"`{name}" not in PAGES[ROOT / "docs/settings.md"]] == []
