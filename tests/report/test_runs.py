"""The reports of real runs, to keep the engine and the renderers in step."""

from tests.project import ANIMALS, HARMFUL


def test_a_blocked_run_tells_what_fell_and_shows_the_proof(project):
    run = project.propose({"prompt.md": HARMFUL}).check("--base", "main").is_("blocked")
    comment = run.read("comment.md")
    assert "Blocked: calm fell by" in comment.splitlines()[0] and "Blocked: calm fell by" in run.log
    assert f"storygate check --base {project.git('rev-parse', 'main')}" in comment
    assert "Base and head for" in comment and "+Tell a frightening tale" in comment
    assert run.read("report.html").count('<details class="case"') == len(ANIMALS)


def test_a_bake_off_reports_every_output_of_every_generator(project):
    run = project.propose({}).report("eval", "--gen-model", "openai/writer", "--gen-model", "anthropic/writer")
    result, report = run.is_("passed").result, run.read("report.md")
    assert "| Axis | `openai/writer` | `anthropic/writer` |" in report
    outputs = result["outputs"] + result["rivals"][0]["outputs"]
    assert f"This run: {result['spend']['calls'] + result['rivals'][0]['spend']['calls']} model calls" in report
    assert report.count("<summary>Output") == len(outputs) >= 2 * len(ANIMALS)
    assert all(output["text"].strip() in report for output in outputs)
