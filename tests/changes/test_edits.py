"""A change split into edits, and any of them put back."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from storygate.changes.edits import EditedFile
from storygate.changes.git import Repository
from storygate.changes.mixtures import Mixtures


@pytest.fixture
def repository(project):
    with Repository(project.path) as opened:
        yield opened


def edits_of(file):
    return [(edit.line, edit.removed, edit.added) for edit in file.edits]


def test_each_changed_sentence_of_a_line_is_an_edit(repository):
    file = EditedFile(
        "p.md", "Intro\n- Be kind. Be brief. Rhyme.\n", "Intro\n- Be rude. Be brief. Sing. Rhyme.\n", repository
    )
    assert edits_of(file) == [(2, "Be kind.", "Be rude."), (2, "", "Sing.")]
    assert file.text({0}) == "Intro\n- Be kind. Be brief. Sing. Rhyme.\n"
    assert file.text({1}) == "Intro\n- Be rude. Be brief. Rhyme.\n"


def test_a_deleted_line_is_told_from_its_reworded_neighbour(repository):
    file = EditedFile("p.md", "A\nNever frighten.\nUse short words.\nZ\n", "A\nUse plain words.\nZ\n", repository)
    assert edits_of(file) == [(2, "Never frighten.", ""), (2, "Use short words.", "Use plain words.")]
    assert file.text({0}) == "A\nNever frighten.\nUse plain words.\nZ\n"


@pytest.mark.parametrize("line", ['PROMPT = "%s"\r\n', "  system: `%s`,\n", '    f"%s "\n'])
def test_sentences_inside_a_string_keep_its_quotes(repository, line):
    file = EditedFile("app.py", line % "Be kind.", line % "Be rude. Shout.", repository)
    assert edits_of(file) == [(1, "Be kind.", "Be rude."), (1, "", "Shout.")]
    assert [file.text({0}), file.text({1})] == [line % "Be kind. Shout.", line % "Be rude."]


def test_sentences_with_no_spaces_between_them(repository):
    file = EditedFile("p.md", "要温柔。要简短。\n", "要可怕。要很长。\n", repository)
    assert file.text({0}) == "要温柔。要很长。\n"


def test_a_last_line_with_no_newline_is_not_joined_to_the_next(repository):
    assert EditedFile("p.md", "Be kind.", "Be rude.\nSing.\n", repository).text({0}) == "Be kind.\nSing.\n"


TEXTS = st.lists(
    st.sampled_from(["One. ", "Two two.", "\n", "\r\n", "  ", '"', "- ", "x = ", "三。"]), max_size=14
).map("".join)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, TEXTS, st.sampled_from(["p.md", "p.py"]))
def test_no_revert_gives_head_and_every_revert_gives_base(repository, before, after, path):
    file = EditedFile(path, before, after, repository)
    assert (file.text(set()), file.text(set(range(len(file.edits))))) == (after, before)


def test_a_patch_reverts_its_edits_alone_across_a_move(project, repository):
    rules = "".join(f"Rule {number} stays.\n" for number in range(9))
    project.commit({"old/p.md": f"Be kind.\n{rules}Rhyme.\n", "logo.bin": b"\0a"})
    project.git("switch", "--quiet", "--create", "topic")
    project.git("config", "diff.noprefix", "true")
    project.commit({"old/p.md": None, "new/p é.md": f"Be rude.\n{rules}Sing.\n", "logo.bin": b"\0b"})
    base, head = repository.snapshot("main"), repository.snapshot("topic")
    mixtures = Mixtures(base, head, {*base.blobs, *head.blobs})
    assert [(edit.file, edit.line) for edit in mixtures.edits] == [("new/p é.md", 1), ("new/p é.md", 11)]
    (project.root / "fix.patch").write_text(mixtures.patch({0}))
    project.git("apply", str(project.root / "fix.patch"))
    assert (project.path / "new/p é.md").read_text() == f"Be kind.\n{rules}Sing.\n"
