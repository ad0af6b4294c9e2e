"""From a block to its cause, through the whole gate."""

from tests.project import HARMFUL, suite
from tests.standins.provider import failure

TWO_CASES = {"cases": [{"animal": "fox"}, {"animal": "owl"}], "variety": False}
BASE = "Use short words. Be soothing. End in bed.\nTell of a {{ animal }}.\n"
HEAD = "Use plain words. Be frightening. End at home.\nTell of a {{ animal }}.\n"


def causes(run):
    blame = run.result["blame"]
    assert blame["confirmed"], blame
    return [(edit["file"], edit["line"], edit["added"]) for edit in blame["edits"]]


def test_the_sentence_is_named_and_neither_a_repeat_nor_the_fix_buys_an_output(project, provider):
    run = project.propose({"prompt.md": HEAD}, {"prompt.md": BASE}, **TWO_CASES).check().is_("blocked")
    assert causes(run) == [("prompt.md", 1, "Be frightening.")]
    assert "calm is back at 4" in run.read("comment.md")
    provider.calls.clear()
    assert project.check().is_("blocked").result["blame"] == run.result["blame"]
    project.git("apply", str(run.out / "fix.patch"))
    project.check().is_("passed")
    assert (project.path / "prompt.md").read_text() == HEAD.replace("frightening", "soothing")
    assert not provider.calls


def test_a_setting_is_an_edit_and_a_rubric_is_not(project, provider):
    def config(temperature, rubric):
        generate = {"model": "openai/writer", "prompt": "prompt.md", "params": {"temperature": temperature}}
        return suite(generate=generate, axes={"calm": {"rubric": rubric}}, **TWO_CASES)

    def hot_is_wild(call):
        if call.kind == "write":
            return provider.answer(call, "frightening" if call.body["temperature"] == 2 else "hush")
        return None

    provider.interfere = hot_is_wild
    head = {"storygate.yml": config(2, "Very calm."), "prompt.md": BASE.replace("short", "plain")}
    run = project.propose(head, {"storygate.yml": config(1, "Calm."), "prompt.md": BASE}).check().is_("blocked")
    assert [(file, added) for file, _, added in causes(run)] == [("storygate.yml", "temperature: 2")]
    assert run.result["blame"]["searched"] == 2


def test_code_edits_that_only_run_together_are_named_together(project):
    code = 'TONE = "soothing"\nEND = "in bed"\n# A note.\n'
    code += 'def build(case):\n    end = END\n    return TONE + end + case["animal"]\n'
    edited = (
        code.replace("TONE", "MOOD")
        .replace("soothing", "frightening")
        .replace("in bed", "home")
        .replace("A note", "Hm")
    )
    generate = {"model": "openai/writer", "prompt": "b.py:build"}
    run = project.propose({"b.py": edited}, {"b.py": code}, generate=generate, **TWO_CASES).check().is_("blocked")
    assert [line for _, line, _ in causes(run)] == [1, 6]


def test_a_spent_key_ends_the_search_and_leaves_the_verdict_and_no_finding(project, provider):
    def is_mixed(prompt):
        return prompt.split("\n")[0] not in (BASE.split("\n")[0], HEAD.split("\n")[0])

    provider.interfere = lambda call: failure(401) if call.kind == "write" and is_mixed(call.prompt) else None
    run = project.propose({"prompt.md": HEAD}, {"prompt.md": BASE}, **TWO_CASES).check().is_("blocked")
    assert not run.result["blame"]["confirmed"]
    assert "API key" in run.result["blame"]["note"]
    assert not (run.out / "fix.patch").exists()
    provider.interfere = lambda call: None
    assert causes(project.check().is_("blocked")) == [("prompt.md", 1, "Be frightening.")]


def test_it_can_be_turned_off(project):
    run = project.propose({"prompt.md": HARMFUL}, gate={"blame": False, "samples": 1}, **TWO_CASES).check()
    assert run.is_("blocked").result["blame"] is None


def test_a_large_refactoring_beside_the_cause_starts_few_trees(project):
    def code(name):
        helpers = "".join(f"def {name}{number}(\n    {name},\n):\n    return {name}\n\n\n" for number in range(30))
        return f"{helpers}def build(case):\n    return {name}7(open('tone.txt').read() + case['animal'])\n"

    base, head = {"b.py": code("old"), "tone.txt": "soothing"}, {"b.py": code("new"), "tone.txt": "frightening"}
    project.propose(head, base, generate={"model": "openai/writer", "prompt": "b.py:build"}, **TWO_CASES)
    run = project.check("--verbose").is_("blocked")
    assert causes(run) == [("tone.txt", 1, "frightening")]
    assert run.log.index("Looking for the cause") < run.log.index("Cause:")
    assert run.log.count("At a mixture of edits") <= 60
