"""Files that cases and rubrics name, and what else comes with cases."""

import pytest

from storygate.errors import StorygateError
from storygate.suite.expressions import evaluate
from storygate.suite.ruler import fingerprint

PNG, URL = b"\x89PNG", "data:image/png;base64,iVBORw=="
IMAGE = {"type": "image_url", "image_url": {"url": URL}}


def test_a_file_is_found_beside_the_config_or_the_cases_and_through_a_link(files):
    (files.project.path / "link.txt").symlink_to("app/a.txt")
    cases = "- {one: 'file://a.txt', more: ['file://b c.txt', 'file://../link.txt'], prose: 'see file://a.txt'}"
    committed = {"app/evals/c.yml": cases, "app/a.txt": "A {{ x }}\n", "app/evals/b c.txt": "3"}
    loaded = files.load(committed, "app/storygate.yml", cases="evals/c.yml")
    assert loaded.cases[0].fields == {"one": "A {{ x }}\n", "more": ["3", "A {{ x }}\n"], "prose": "see file://a.txt"}
    assert loaded.files == {"app/storygate.yml", "link.txt", *committed}


@pytest.mark.parametrize("name", ["a.txt", "a.png", "calm.md"])
def test_an_edit_to_a_named_file_edits_the_ruler_and_renames_no_case(files, name):
    settings = {"cases": [{"a": "file://a.txt", "b": "file://a.png"}], "axes": {"calm": {"rubric": "calm.md"}}}
    before = files.load({"a.txt": "one", "a.png": PNG, "calm.md": "5 is calm."}, **settings)
    after = files.load({name: "two"}, **settings)
    assert before.config.axes["calm"].rubric == "5 is calm."
    assert fingerprint(before) != fingerprint(after)
    assert before.cases[0].id == after.cases[0].id


def test_an_image_is_a_data_url_to_code_and_a_name_in_the_fields(files):
    [case] = files.load({"a.png": PNG}, cases=[{"photo": "file://a.png", "more": ["file://a.png"]}]).cases
    assert case.images == {"photo": URL, "more.0": URL}
    assert case.for_code == {"photo": URL, "more": [URL]}
    assert evaluate("photo", case) == URL
    assert "a.png" in case.fields["photo"] and "base64" not in str(case.fields)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", "Name it: {photo}\n\n"),
        ("p.yml", "- {role: user, content: 'Name it: {{ photo }}'}"),
        (
            "p.yml",
            "- role: user\n  content:\n  - {type: text, text: 'Name it: '}\n"
            "  - {type: image_url, image_url: {url: 'data:image/jpeg;base64,{{ photo }}'}}",
        ),
    ],
    ids=["text", "messages", "parts"],
)
def test_an_image_is_sent_where_the_template_names_it(files, name, text):
    [prompt] = files.prompts(name, text, [{"photo": "file://a.png"}], {"a.png": PNG})
    assert prompt == [{"role": "user", "content": [{"type": "text", "text": "Name it: "}, IMAGE]}]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"cases": [{"id": "a", "v": "file://lost.txt"}]}, "case `a`: file://lost.txt was not found"),
        ({"cases": [{"v": "file://../outside.txt"}]}, "not found in the repository"),
        ({"cases": [{"v": "file://out.txt"}, {"v": "file://empty.md"}]}, "out.txt was not found"),
        ({"cases": [{"v": "file://lfs.png"}]}, "LFS pointer"),
        ({"cases": [{"v": "file://a.pdf"}]}, "text or a PNG"),
        ({"cases": "lfs.csv"}, "LFS pointer"),
        ({"axes": {"calm": {"rubric": "rubrics/lost.md"}}}, r"line \d+: rubrics/lost.md was not found"),
        ({"axes": {"calm": {"rubric": "file://empty.md"}}}, "is empty"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(files, settings, told):
    (files.project.root / "outside.txt").write_text("not committed")
    (files.project.path / "out.txt").symlink_to("../outside.txt")
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"
    with pytest.raises(StorygateError, match=told):
        files.load({"lfs.png": pointer, "lfs.csv": pointer, "empty.md": "\n", "a.pdf": "%PDF"}, **settings)


@pytest.mark.parametrize(
    ("axis", "unread"),
    [
        ({"rubric": "5 will assert itself."}, "`__expected`, `assert`."),
        ({"checks": [{"matches": "{{ __expected }}"}]}, ": `assert`."),
        ({"score": "score.py:score"}, ": `assert`."),
    ],
)
def test_assertions_that_no_axis_reads_are_named(files, axis, unread):
    cases = [{"q": "x", "assert": [{"type": "python", "value": "file://theirs.py"}], "__expected": "y"}]
    code = "def score(output, case):\n    assert output\n    return 5 if case['__expected'] in output else 1"
    [notice] = files.load({"score.py": code}, cases=cases, axes={"right": axis}).notices
    assert unread in notice.message
