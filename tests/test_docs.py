"""The manual's configs load, its commands run, its quoted errors exist, and its links lead somewhere."""

import ast
import re
import shlex
from pathlib import Path

import click
import pytest
import yaml

from storygate.cli.main import storygate
from storygate.suite.config import Config
from storygate.suite.preset import with_preset
from storygate.suite.yaml import parse_yaml
from tests.project import CALM, HARMFUL, suite

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = [line for block in blocks(page, "(?:sh|bash|shell)") for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("storygate ")]


CONFIGS = [
    pytest.param(settings, id=page.stem)
    for page in PAGES
    for text in blocks(page, "ya?ml")
    if isinstance(settings := parse_yaml(page.name, text).value, dict) and settings.keys() & {"axes", "generate"}
]


@pytest.mark.parametrize("settings", CONFIGS)
def test_each_config_is_valid(settings):
    Config.model_validate(with_preset(yaml.safe_load(suite()) | settings))


@pytest.mark.parametrize("words", [words for page in PAGES for words in commands(page)], ids=" ".join)
def test_each_command_has_the_options_shown(words):
    command = storygate.get_command(click.Context(storygate), words[0])
    assert {word for word in words if word.startswith("--")} <= {name for p in command.params for name in p.opts}


def test_the_readme_leads_to_a_first_verdict(project, provider):
    provider.truth = lambda prompt: dict.fromkeys(axes, 2 if "frightening" in prompt else 4)
    init, check = commands(ROOT / "README.md")
    assert project.commit({"prompts/story.md": CALM}).run(*init).code == 0
    axes = yaml.safe_load((project.path / "storygate.yml").read_text())["axes"]
    project.commit({}).write({"prompts/story.md": HARMFUL})
    project.run(*check, out=project.path / "storygate-out").is_("blocked")


def test_each_quoted_error_is_in_the_source():
    nodes = (node for file in ROOT.glob("storygate/**/*.py") for node in ast.walk(ast.parse(file.read_text())))
    source = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    tables = re.findall(r"^\| The message says .*\n.*\n((?:\|.*\n)+)", (ROOT / "docs/errors.md").read_text(), re.M)
    quotes = [row.split("|")[1] for table in tables for row in table.splitlines()]
    assert quotes
    assert [part for quote in quotes for part in quote.split("…") if part.strip() not in source] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_its_heading(page):
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
