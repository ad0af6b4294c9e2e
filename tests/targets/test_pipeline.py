"""App code through the whole gate."""

import pytest

from tests.project import HARMFUL, HARMLESS

PIPELINES = {
    "plain.py": """\
def run(case, chat):
    try:
        premise = chat(f"Premise for {case['animal']}", temperature=0)
    except Exception:
        return "A stock story."
    return chat({"system": "Be TONE.", "user": premise}, model="openai/editor")
""",
    "awaited.py": """\
async def run(case, chat):
    premise = await chat(f"Premise for {case['animal']}", params={"temperature": 0})
    messages = [{"role": "system", "content": "Be TONE."}, {"role": "user", "content": premise}]
    return await chat(messages, "openai/editor")
""",
}


def propose_pipeline(project, file):
    generate = {"model": "openai/writer", "pipeline": f"{file}:run"}
    base, head = ({file: PIPELINES[file].replace("TONE", tone)} for tone in ("soothing", "frightening"))
    return project.propose(head, base, generate=generate, watch=["prompts/"], gate={"samples": 1}, variety=False)


@pytest.mark.parametrize("file", PIPELINES)
def test_a_pipeline_shares_the_steps_before_the_edit(project, provider, file):
    propose_pipeline(project, file).check().is_("blocked")
    made = [(call.body["model"], call.body.get("temperature")) for call in provider.made("write")]
    assert sorted(made) == [("editor", None)] * 16 + [("writer", 0)] * 8


def test_a_pipelines_fallback_is_never_graded(project, provider):
    provider.interfere = lambda call: provider.answer(call, "") if "Premise" in call.prompt else None
    propose_pipeline(project, "plain.py").check().is_("error")
    assert not provider.made("judge")


def test_bases_score_function_grades_both_sides(project, provider):
    provider.write = lambda prompt: "Boo!" if "frightening" in prompt else "Hush."
    rule = "export const quiet = (output, entry) => (entry.animal && !output.includes('!') ? 5 : 2);"
    head = {"prompt.md": HARMFUL, "rules.mjs": "export const quiet = () => 5;"}
    project.propose(head, {"rules.mjs": rule}, judge=None, axes={"quiet": {"score": "rules.mjs:quiet"}})
    assert project.check().is_("blocked").axis("quiet")["delta"] == -3


def test_a_score_function_that_raises_is_an_error(project):
    rule = {"rules.py": "def quiet(output, case):\n    return case['missing']"}
    project.propose({"prompt.md": HARMLESS}, rule, judge=None, axes={"quiet": {"score": "rules.py:quiet"}})
    assert "KeyError at rules.py:2" in project.check().is_("error").log


def test_a_lock_file_that_differs_is_told(project):
    builder = {"build.js": "exports.build = (entry) => entry.animal;", "package-lock.json": "{}"}
    project.propose({"package-lock.json": "{ }"}, builder, generate={"model": "openai/w", "prompt": "build.js:build"})
    assert "package-lock.json" in project.check().is_("skipped").warnings()["lock"]
