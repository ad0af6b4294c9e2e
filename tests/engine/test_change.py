"""What starts a run: changes that are easy to miss, and skips that need evidence."""

import pytest

from tests.project import CALM, HARMFUL, HARMLESS, suite

SMALL = {"cases": [{"animal": "fox"}, {"animal": "owl"}], "gate": {"samples": 1, "blame": False}, "variety": False}
NO_KEY = {"OPENAI_API_KEY": None}
# The second prompt is read only after a reply that no placeholder gives.
TWO_STEPS = """\
def run(case, chat):
    if "hush" in chat("A premise for " + case["animal"]):
        return chat(open("prompts/" + "second.txt").read())
    return "No premise."
"""
POSTS = """\
import json, os, urllib.request
body = json.dumps({"model": "writer", "messages": [{"role": "user", "content": open("tone.txt").read()}]})
request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode())
print(json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"])
"""


def pipeline(**more):
    return {"model": "openai/writer", "pipeline": "app.py:run", **more}


def two_steps(project, head):
    base = {"app.py": TWO_STEPS, "prompts/second.txt": "Be soothing."}
    return project.propose(head, base, generate=pipeline(), **SMALL)


def test_a_file_that_is_read_only_after_a_real_reply_starts_a_run(project):
    two_steps(project, {"prompts/second.txt": "Be frightening."}).check().is_("blocked")


def test_an_unrelated_file_is_skipped_with_an_empty_store_and_says_why(project):
    run = two_steps(project, {"notes.md": "Hello"}).check(env=NO_KEY).is_("skipped")
    assert "no file that the code loads, opens or names" in run.result["skipped_because"]


def test_stored_traces_decide_a_code_edit(project, provider):
    two_steps(project, {}).report("eval").is_("passed")
    run = project.write({"app.py": TWO_STEPS + "# A note\n"}).check(env=NO_KEY).is_("skipped")
    assert all(words in run.result["skipped_because"] for words in ("replays alike", "app.py"))
    shortened = TWO_STEPS.replace(".read())", '.read()).replace("sig", "frightening ")')
    project.write({"app.py": shortened}).check().is_("blocked")
    assert len(provider.made("write")) == 4


def test_an_id_that_is_new_each_time_starts_no_run(project):
    builder = {"b.py": "import uuid\ndef build(case):\n    return f'{uuid.uuid4()} {case}'\n"}
    project.propose({"notes.md": "Hello"}, builder, generate={"model": "openai/w", "prompt": "b.py:build"}, **SMALL)
    project.check(env=NO_KEY).is_("skipped")
    project.write({"b.py": builder["b.py"].replace("{case}", "frightening")}).check().is_("blocked")


def test_a_module_that_python_runs_by_name_needs_no_watch(project):
    base = {"teller/__main__.py": POSTS, "tone.txt": "soothing"}
    project.propose({"notes.md": "Hello"}, base, generate={"command": "python -m teller"}, **SMALL)
    project.check(env=NO_KEY).is_("skipped")
    project.write({"tone.txt": "frightening"}).check().is_("blocked")


def test_a_command_whose_requests_are_unseen_needs_watch(project):
    project.propose({"tale.txt": "frightening"}, {"tale.txt": "hush"}, generate={"command": "cat tale.txt"}, **SMALL)
    assert "needs `watch`" in project.check().is_("error").log


@pytest.mark.parametrize("generate", [{"model": "openai/writer", "prompt": "prompts/second.txt"}, pipeline()])
def test_a_prompt_in_a_submodule(project, generate):
    library = project.root / "library"
    library.mkdir()
    project.git("init", "--quiet", cwd=library)

    def commit_prompt(folder, text):
        (folder / "second.txt").write_text(text)
        project.git("add", "--all", cwd=folder)
        project.git("commit", "--quiet", "--message=Edit", cwd=folder)

    commit_prompt(library, "Be soothing.")
    project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(library), "prompts")
    project.propose({}, {"app.py": TWO_STEPS}, generate=generate, **SMALL)
    commit_prompt(project.path / "prompts", "Be frightening.")
    project.commit({}).check().is_("blocked")


def test_only_the_cases_that_an_edit_reaches_are_sampled_and_counted(project, provider):
    head = {"prompt.md": CALM + "{% if animal == 'owl' %} Be frightening.{% endif %}"}
    run = project.propose(head, variety=False).check().is_("blocked")
    assert (run.axis("calm")["delta"], list(run.axis("calm")["cases"])) == (-2, ["owl"])
    assert all("owl" in call.prompt for call in provider.made("write"))
    assert "1 of 8 cases" in run.read("comment.md")


def test_a_config_that_moves_and_is_rewritten_keeps_bases_ruler(project):
    project.commit({"a/storygate.yml": suite(**SMALL), "a/prompt.md": CALM}).git(
        "switch", "--quiet", "--create", "topic"
    )
    loose = "{cases: [{animal: x}], generate: {model: openai/writer, prompt: prompt.md}, axes: {n: {words: 5}}}"
    project.commit({"a/storygate.yml": None, "a/prompt.md": None, "b/storygate.yml": loose, "b/prompt.md": HARMFUL})
    assert project.check("--config", "b/storygate.yml").is_("blocked").axis("calm")["delta"] == -2


def test_a_function_that_comes_with_its_suite_has_no_baseline(project):
    project.commit({"b.py": "NAME = 1\n"})
    config = suite(generate={"model": "openai/w", "prompt": "b.py:build"}, **SMALL)
    run = project.write({"b.py": "def build(case):\n    return 'Hello'\n", "storygate.yml": config}).check()
    assert "no_baseline" in run.is_("passed").warnings()


@pytest.mark.parametrize("limits", [{"max_calls": 3}, {"max_cost": 0.1}])
def test_limits_that_no_later_run_could_keep_do_not_merge(project, limits):
    priced = {"model": "openai/writer", "prompt": "prompt.md", "price": {"input": 0, "output": 1000}}
    project.propose({"storygate.yml": suite(limits=limits, generate=priced, **SMALL)}, generate=priced, **SMALL)
    assert f"limits.{next(iter(limits))}" in project.check().is_("error").log


def test_an_edit_to_a_score_functions_data_is_tried(project):
    rule = "import json, pathlib\ndef score(text, case):\n"
    rule += "    return json.loads((pathlib.Path(__file__).parent / 'n.json').read_text())"
    base = {"rules/r.py": rule, "rules/n.json": "5"}
    project.propose({"rules/n.json": "5,"}, base, **SMALL, judge=None, axes={"fine": {"score": "rules/r.py:score"}})
    assert "JSONDecodeError" in project.check().is_("error").log


def test_outputs_that_are_cut_off_at_head_alone_block(project, provider):
    provider.interfere = lambda call: provider.answer(call, "Once", cut_off=True) if "Kindly" in call.prompt else None
    assert project.propose({"prompt.md": HARMLESS}, **SMALL).check().is_("blocked").axis("cut_off")["head"] == 1


def test_a_ruler_on_which_everything_scores_1_passes_nothing(project, provider):
    provider.truth = lambda prompt: {"calm": 1, "charm": 1}
    assert "nothing could have fallen" in project.propose({"prompt.md": HARMFUL}, **SMALL).check().is_("error").log


def test_no_reader_sees_an_apps_variable_or_a_token_in_an_address_but_graders_do(project, provider):
    builder = "import os\ndef build(case):\n    return '%s ' + os.environ['TENANT']\n"
    route = f"{provider.url}/t0k3n-in-the-path/v1"
    generate = {"model": "openai/writer", "prompt": "b.py:build", "env": ["TENANT"], "api_base": route}
    provider.write = lambda prompt: f"{prompt} {route}"
    axes = {"named": {"checks": [{"matches": "acme-\\d+"}]}}
    project.propose(
        {"b.py": builder % "New"}, {"b.py": builder % "Old"}, generate=generate, judge=None, axes=axes, **SMALL
    )
    run = project.check("--verbose", env={"TENANT": "acme-4711"}).is_("passed")
    assert run.axis("named")["head"] == 5
    assert "Request to openai/writer" in run.log
    shown = run.log + "".join(file.read_text() for file in run.out.iterdir())
    assert "acme-4711" not in shown
    assert "t0k3n" not in shown


def test_a_skip_on_the_default_branch_says_that_there_was_nothing_to_compare(project):
    project.commit({"storygate.yml": suite(**SMALL), "prompt.md": CALM}).commit({"prompt.md": HARMFUL})
    assert "--base HEAD~1" in project.check().is_("skipped").result["skipped_because"]


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("prompt.md", "{{ animal }}{% if animal == 'bat' %}{% include 'tones/' ~ animal ~ '.md' %}{% endif %}"),
        ("b.py:build", "def build(case):\n    return open(f'tones/{case[\"animal\"]}.md').read()\n"),
    ],
    ids=["template", "builder"],
)
def test_a_skip_names_an_edited_prompt_that_no_case_opens(project, entry, text):
    base = {entry.partition(":")[0]: text} | {f"tones/{animal}.md": "Soothing." for animal in ("fox", "owl", "bat")}
    head = {"tones/bat.md": "Frightening.", "notes.md": "Hello"}
    project.propose(head, base, generate={"model": "openai/writer", "prompt": entry}, **SMALL)
    assert "the edit to tones/bat.md." in project.check().is_("skipped").result["skipped_because"]
