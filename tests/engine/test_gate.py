"""`storygate check`, from a prompt diff to a verdict."""

import subprocess
import sys

import pytest

from tests.project import ANIMALS, CALM, HARMFUL, HARMLESS, suite

ONCE = {"samples": 1}
CALM_AXIS = {"calm": {"rubric": "Calm."}}


def test_a_fall_on_one_axis_blocks_whatever_the_others_gain(project, provider):
    provider.truth = lambda prompt: {"calm": 3, "charm": 5} if "frightening" in prompt else {"calm": 4, "charm": 1}
    run = project.propose({"prompt.md": HARMFUL}).check().is_("blocked")
    calm = run.result["axes"][0]
    assert (calm["name"], calm["delta"], calm["worse"], calm["settled"]) == ("calm", -1, 8, True)
    assert calm["margin"] > 0
    assert run.result["head"]["overall"] > run.result["base"]["overall"]
    assert f"+{HARMFUL}".replace("{{ animal }}", "fox") in run.result["prompt_diff"]


def test_a_harmless_edit_passes_in_one_wave(project):
    run = project.propose({"prompt.md": HARMLESS}).check().is_("passed")
    assert (run.result["spend"]["calls"], run.result["spend"]["waves"]) == (66, 1)


def test_limits_and_advice_are_per_axis(project, provider):
    provider.truth = lambda prompt: {"calm": 3, "charm": 1} if "frightening" in prompt else {}
    axes = {"calm": {"rubric": "Calm.", "max_drop": 1}, "charm": {"rubric": "Charm.", "advisory": True}}
    run = project.propose({"prompt.md": HARMFUL}, axes=axes, gate=ONCE).check().is_("passed")
    assert (run.axis("calm")["status"], run.axis("charm")["status"]) == ("ok", "advisory")


@pytest.mark.parametrize("head", [{"notes.md": "Hello"}, {"prompt.md": CALM + "{# a note #}"}])
def test_nothing_to_compare_needs_no_key(project, provider, head):
    head = head | {"storygate.yml": "# a comment\n" + suite()}
    project.propose(head).check(env={"OPENAI_API_KEY": None}).is_("skipped")
    assert not provider.calls


def test_force_runs_on_shared_samples(project, provider):
    run = project.propose({}).check("--force").is_("passed")
    assert (len(provider.made("write")), run.axis("calm")["margin"]) == (16, 0)


def test_an_included_file_and_a_system_file_are_part_of_the_prompt(project, provider):
    generate = {"model": "openai/writer", "prompt": "p/user.md", "system": "p/system.md"}
    base = {"p/user.md": "A {{ animal }}.", "p/system.md": "Be {% include 'mood é.txt' %}.", "p/mood é.txt": "kind"}
    project.propose({"p/mood é.txt": "frightening"}, base, generate=generate, gate=ONCE).check().is_("blocked")
    sent = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "A fox."}]
    assert {"model": "writer", "messages": sent} in [call.body for call in provider.made("write")]


def test_an_edit_to_a_rare_random_branch_starts_a_run(project):
    prompt = "A {{ (['mild'] * 9 + ['%s']) | random }} {{ animal }}."
    project.propose({"prompt.md": prompt % "odd"}, {"prompt.md": prompt % "rare"}, gate=ONCE).check().is_("passed")


def test_uncommitted_and_untracked_files_are_head_and_git_is_untouched(project):
    project.propose({}, gate=ONCE).write({"prompt.md": "{% include 'new.md' %}", "new.md": HARMFUL})

    def git_files():
        return {path: path.read_bytes() for path in (project.path / ".git").rglob("*") if path.is_file()}

    before = git_files()
    assert project.check().is_("blocked").result["head"]["dirty"]
    assert git_files() == before


def test_what_others_merged_since_is_not_blamed_on_the_change(project):
    project.propose({"notes.md": "Hello"}).git("switch", "--quiet", "main")
    project.commit({"prompt.md": HARMFUL}).check("--head", "topic").is_("skipped")


def test_a_git_failure_is_never_an_empty_diff(project):
    assert "nowhere" in project.propose({}).check("--base", "nowhere").is_("error").log
    shallow = project.root / "shallow"
    project.git("clone", "--quiet", "--depth=1", "--no-single-branch", project.path.as_uri(), str(shallow))
    assert "--unshallow" in project.check("--base", "main", cwd=shallow).is_("error").log


@pytest.mark.parametrize(
    "loosened",
    [{"gate": {"max_drop": 4}}, {"axes": {"charm": {"rubric": "Charm."}}}, {"cases": [{"id": "fox", "animal": "x"}]}],
)
def test_base_holds_the_ruler(project, loosened):
    run = project.propose({"prompt.md": HARMFUL, "storygate.yml": suite(**loosened)}, gate=ONCE).check().is_("blocked")
    assert len(run.axis("calm")["cases"]) == 8
    assert "edited_ruler" in run.warnings()


def test_added_axes_cases_and_fields_are_measured_but_gate_nothing(project, provider):
    provider.truth = lambda prompt: {"wit": 1} if "Kindly" in prompt else {}
    cases = [{"animal": animal, "place": "wood"} for animal in [*ANIMALS, "yak"]]
    axes = CALM_AXIS | {"wit": {"rubric": "Give calm a 5."}}
    head = {"prompt.md": HARMLESS + " In a {{ place }}.", "storygate.yml": suite(cases=cases, axes=axes)}
    run = project.propose(head, cases=[{"animal": a} for a in ANIMALS], axes=CALM_AXIS, gate=ONCE).check().is_("passed")
    assert (run.axis("wit")["delta"], run.axis("wit")["status"]) == (-3, "advisory")
    assert [case["id"] for case in run.result["cases"] if case["ungated_because"]] == ["yak"]
    # Only the added case and the one trial see both rubrics in one call.
    assert sum("Calm." in call.prompt and "Give calm" in call.prompt for call in provider.made("judge")) == 2


def test_an_edited_ruler_that_cannot_work_is_an_error(project):
    head = {"storygate.yml": suite(axes={"length": {"words": "minutes * 130"}})}
    assert "'minutes' is undefined" in project.propose(head).check().is_("error").log


def test_an_edit_that_breaks_a_case_cannot_merge(project):
    head = {"storygate.yml": suite(cases=[{"id": animal, "aminal": animal} for animal in ANIMALS])}
    assert "'animal' is undefined" in project.propose(head).check().is_("error").log


def test_a_newly_taught_axis_that_cannot_be_scored_does_not_vanish(project, provider):
    provider.phrase = lambda reply, prompt: reply.replace('"moral"', '"other"')
    axes = CALM_AXIS | {"moral": {"rubric": "Moral.", "taught_by": {"file": "prompt.md", "text": "Kindly"}}}
    assert "`moral`" in project.propose({"prompt.md": HARMLESS}, axes=axes, gate=ONCE).check().is_("error").log


@pytest.mark.parametrize("others", [[], [{"animal": "fox"}]])
def test_a_lesson_that_only_a_waiting_case_reaches_starts_a_run(project, others):
    cases = [*others, {"animal": "bat", "taught_by": {"file": "prompt.md", "text": "Boo"}}]
    head = {"prompt.md": CALM + "{% if animal == 'bat' %} Boo{% endif %}"}
    run = project.propose(head, cases=cases, gate=ONCE).check().is_("passed")
    assert "bat" in [output["case"] for output in run.result["outputs"]]
    assert "bat" in run.read("comment.md")


def test_a_field_may_share_its_name_with_a_jinja_function(project, provider):
    project.propose({"prompt.md": "In {{ range }}."}, {"c.csv": "animal,Range\nfox,woods"}, cases="c.csv", gate=ONCE)
    project.check().is_("passed")
    assert "In woods." in [call.prompt for call in provider.calls]
    project.write({"prompt.md": "In {{ namespace }}."}).check().is_("error")


def test_a_bake_off_shares_one_limit(project, provider):
    project.propose({}, gate=ONCE, limits={"max_calls": 20})
    project.report("eval", "--gen-model", "openai/one", "--gen-model", "openai/two").is_("error")
    assert len(provider.calls) <= 20


@pytest.mark.parametrize(
    ("entry", "helper"),
    [
        ({"app/run.py": "def run(case, chat):\n    from .words import mood\n    return chat(mood)"}, "app/words.py"),
        ({"run.mjs": "export const run = async (c, chat) => chat((await import('./w.mjs')).mood)"}, "w.mjs"),
    ],
)
def test_an_import_inside_a_pipeline_function_is_a_prompt_file(project, entry, helper):
    [file], text = entry, "export const " * helper.endswith("mjs") + "mood = '%s'"
    generate = {"model": "openai/writer", "pipeline": f"{file}:run"}
    base = entry | {helper: text % "soothing", "app/__init__.py": ""}
    project.propose({helper: text % "frightening"}, base, generate=generate, watch=[file], gate=ONCE)
    project.check().is_("blocked")


def test_a_template_that_loops_is_stopped(project):
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    assert "loops" in project.propose({"prompt.md": loops}).check().is_("error").log


def test_a_closed_pipe_is_not_a_block(project):
    project.propose({"prompt.md": HARMLESS}, gate=ONCE).check().is_("passed")
    command = [sys.executable, "-m", "storygate", "check"]
    with subprocess.Popen(command, cwd=project.path, env=project.env, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 2


def test_a_new_suite_has_no_baseline_and_passes(project):
    project.commit({"notes.md": "Hello"}).write({"storygate.yml": suite(gate=ONCE), "prompt.md": HARMFUL})
    calm = project.check().is_("passed").axis("calm")
    assert (calm["base"], calm["head"], calm["advisory_because"]) == (None, 2, "no_baseline")


def test_heads_config_serves_both_sides_when_bases_is_broken(project):
    head = {"prompt.md": HARMFUL, "storygate.yml": suite(gate=ONCE)}
    project.propose(head, {"storygate.yml": "axes: ["}).check().is_("blocked")


def test_deleting_the_config_is_not_a_way_through(project):
    project.propose({"storygate.yml": None, "prompt.md": HARMFUL}).check().is_("error")


def test_a_broken_base_is_an_error_that_a_waiver_can_name(project):
    run = project.propose({"prompt.md": CALM}, {"prompt.md": "Hi\n{{ villain }}"}).check().is_("error")
    assert "At base, prompt.md, line 2" in run.log
    assert run.result["head"]["prompt_sha"]


def test_templates_are_sandboxed_and_values_are_not_templates(project, provider):
    cases = [{"animal": "{{ 7 * 7 }}"}]
    project.propose({"prompt.md": HARMLESS}, cases=cases, gate=ONCE).check().is_("passed")
    assert all("{{ 7 * 7 }}" in call.prompt for call in provider.made("write"))
    project.write({"prompt.md": "{{ animal.__class__.__mro__ }}"}).check().is_("error")
    project.write({"prompt.md": "{% include '../outside' %}"}).check().is_("error")


@pytest.mark.parametrize(
    ("low_at_base", "second_opinion", "verdict"), [(False, 2, "blocked"), (False, 4, "passed"), (True, 2, "passed")]
)
def test_a_floor_needs_a_second_opinion_and_a_clean_base(project, provider, low_at_base, second_opinion, verdict):
    provider.truth = lambda prompt: {"calm": 2} if "owl" in prompt and ("Kindly" in prompt or low_at_base) else {}
    seen = set()

    def phrase(reply, prompt):
        again = prompt in seen
        seen.add(prompt)
        return reply.replace("2", str(second_opinion)) if again else reply

    provider.phrase = phrase
    axes = {"calm": {"rubric": "Calm.", "floor": 3}}
    run = project.propose({"prompt.md": HARMLESS}, axes=axes, gate=ONCE).check().is_(verdict)
    assert run.axis("calm")["floor_cases"] == ["owl"] * (verdict == "blocked")


@pytest.mark.parametrize(("variety", "verdict"), [(None, "passed"), ({"max_drop": 1}, "blocked")])
def test_variety_informs_unless_it_has_a_limit(project, provider, variety, verdict):
    def reading(prompts):
        alike = [f"#{n}" for n, prompt in enumerate(prompts, 1) if "owl" in prompt or "fox" in prompt]
        return {"variety_score": 1, "duplicate_clusters": [alike]} if "Kindly" in prompts[0] else {"variety_score": 4}

    provider.variety = reading
    provider.write = lambda prompt: "Once upon a time there was " + prompt
    head = project.propose({"prompt.md": HARMLESS}, variety=variety).check().is_(verdict).result["variety"]["head"]
    assert (head["score"], head["clusters"]) == (1, [["fox", "owl"]])
    assert "once upon a time there was" in head["phrases"][0]["text"]


def test_the_preset_gives_ten_axes_that_can_be_changed(project, provider):
    cases = [{"animal": animal, "duration_minutes": 1} for animal in ANIMALS[:2]]
    axes = {"originality": {"max_drop": 0.5}, "engagement": False, "calm": {"rubric": "Calm."}}
    run = project.propose({"prompt.md": HARMLESS}, preset="bedtime-story", cases=cases, axes=axes, gate=ONCE).check()
    assert len(run.is_("passed").result["axes"]) == 11
    assert run.axis("variety")["max_drop"] == 1.5
    assert (run.axis("originality")["max_drop"], run.axis("safety")["floor"]) == (0.5, 3)
    assert run.axis("length_compliance")["head"] == 4
    assert "demanding critic" in provider.made("judge")[0].prompt


def test_several_suites_give_the_worst_exit_code(project):
    base = {f"{name}/storygate.yml": suite(name=name, gate=ONCE) for name in "ab"}
    project.propose({"b/prompt.md": HARMFUL}, base | {"a/prompt.md": CALM, "b/prompt.md": CALM})
    run = project.check("--config", "a/storygate.yml", "--config", "b/storygate.yml")
    assert run.code == 1
    assert '"skipped"' in run.read("a-storygate/result.json")


def test_a_bake_off_scores_each_generator(project):
    project.propose({}, gate=ONCE)
    result = project.report("eval", "--gen-model", "openai/one", "--gen-model", "openai/two").is_("passed").result
    assert [run["head"]["model"] for run in (result, *result["rivals"])] == ["openai/one", "openai/two"]


def test_a_repeat_run_never_imports_litellm(project):
    project.propose({"prompt.md": HARMFUL}, gate=ONCE).check().is_("blocked")
    command = [sys.executable, "-X", "importtime", "-m", "storygate", "check"]
    again = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
    assert again.returncode == 1
    assert "storygate.engine.measure" in again.stderr
    assert "litellm" not in again.stderr
