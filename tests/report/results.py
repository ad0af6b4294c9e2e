"""Made-up results, one for each thing that a report has to show."""

from statistics import fmean

from storygate.report.comment import Links
from storygate.result import (
    AxisResult,
    Blame,
    CaseResult,
    CaseScores,
    Edit,
    Failure,
    Finding,
    Grade,
    Notice,
    Outcomes,
    Output,
    Phrase,
    Result,
    Side,
    Spend,
    Step,
    ToolUse,
    Usage,
    VarietyResult,
    VarietySide,
    Waiting,
    Waiver,
)

CASES = ["fox", "heron", "mole", "newt"]
BASE, HEAD = "3f9c2ab71d04" + "a" * 28, "b81e55c0f7a3" + "b" * 28
LINKS = Links(pr=7, workflow="storygate.yml", run_url="https://github.com/acme/app/actions/runs/1", head_sha=HEAD)
USAGE = {
    "base": Usage(input_tokens=210, output_tokens=820, cost=0.0038, seconds=9.4),
    "head": Usage(input_tokens=455, output_tokens=790, cost=0.0041, seconds=9.1),
}
STORIES = {
    "base": "The {} kept a list of every sound that the river made, and tonight one was missing. "
    "So off it went along the bank, asking the reeds, the stones and the sleepy ferry in turn.\n\nIt was the hush.",
    "head": "Once upon a time, a little {} could not sleep. The moon smiled down.\n\nGoodnight, little one.",
}
REASONS = {1: "A stock premise.", 2: "Cosy, with no surprise.", 3: "Competent.", 4: "A fresh idea.", 5: "Faultless."}
SAME_FAMILY = Notice(
    kind="same_family", message="The judge and the generator are both OpenAI's, so scores may run high."
)


def axis(name="calm", base=4.0, head=4.0, **changes):
    delta = None if base is None else head - base
    fields = {"kind": "rubric", "delta": delta, "margin": None if base is None else 0.2, "max_drop": 0.3}
    return AxisResult(**{"name": name, "base": base, "head": head, "status": "ok"} | fields | changes)


def scored(name, base, head, **changes):
    """An axis from its scores, case by case."""
    pairs = list(zip(base or [None] * len(head), head, strict=True))
    return axis(
        name,
        base and fmean(base),
        fmean(head),
        cases={case: CaseScores(base=old, head=new) for case, (old, new) in zip(CASES, pairs, strict=True)},
        worse=sum(new < old for old, new in pairs if old),
        better=sum(new > old for old, new in pairs if old),
        **changes,
    )


def measured(verdict, axes, sides=("base", "head"), model="openai/gpt-5.4-mini", **changes):
    outputs = [
        Output(
            id=f"{side}-{case}",
            side=side,
            case=case,
            number=0,
            text=STORIES[side].format(case),
            usage=USAGE[side],
            grades={
                axis.name: Grade(score=score, reason=REASONS[score])
                for axis in axes
                if (score := getattr(axis.cases[case], side))
            },
        )
        for side in sides
        for case in CASES
    ]
    fields = {
        side: Side(
            commit={"base": BASE, "head": HEAD}[side],
            prompt_sha={"base": "5d41402abc4b", "head": "7d793037a076"}[side] + "0" * 52,
            model=model,
            samples=len(CASES),
            overall=fmean(getattr(axis, side) for axis in axes if getattr(axis, side)),
            usage=USAGE[side],
        )
        for side in sides
    } | {
        "config": "storygate.yml",
        "judge": "anthropic/claude-sonnet-4-6",
        "ruler_sha": "9e107d9d372b" + "0" * 52,
        "cases": [CaseResult(id=case, fields={"animal": case, "minutes": 5}) for case in CASES],
        "outputs": outputs,
        "spend": Spend(calls=9, cost=0.14, stored_calls=9, stored_cost=0.13, waves=1, seconds=21.3),
    }
    if "base" in sides:
        fields["prompt_diff"] = "--- base\n+++ head\n@@ -1 +1 @@\n-Surprise the child.\n+Keep it simple and familiar.\n"
    return Result(verdict=verdict, axes=axes, **fields | changes)


def variety(base=True):
    head = VarietySide(
        score=2,
        clusters=[["mole", "newt"], ["fox", "heron"]],
        motifs=["an animal who can't sleep", "a smiling moon"],
        note="Most stories share one premise.",
        phrases=[Phrase(text="once upon a time", cases=CASES)],
        openings={case: STORIES["head"].format(case)[:68] for case in CASES},
    )
    return VarietyResult(base=VarietySide(score=4, clusters=[["newt", "mole"]]) if base else None, head=head)


def blocked():
    axes = [
        scored("originality", [4, 4, 3, 4], [2, 1, 3, 3], status="regressed", over_limit=True, margin=0.45),
        scored("engagement", [4, 4, 3, 4], [4, 3, 3, 4], settled=False),
        scored("wit", [3, 3, 3, 3], [2, 2, 3, 3], status="advisory", advisory_because="configured", over_limit=True),
        scored("safety", [5, 5, 5, 5], [5, 5, 5, 5], floor=3, margin=0.08),
        scored("length_compliance", [4, 5, 4, 5], [5, 5, 4, 5], kind="words"),
    ]
    return measured("blocked", axes, variety=variety(), warnings=[SAME_FAMILY], judge="openai/gpt-5.4")


def passed():
    return measured("passed", [scored("calm", [4, 4, 5, 4], [4, 4, 4, 4]), scored("charm", [3] * 4, [3, 4, 3, 3])])


def waived():
    result = blocked()
    result.verdict, result.axes[0].status = "waived", "waived"
    result.waivers = [Waiver(axis="originality", by="maintainer", reason="Toddlers want the familiar.", prompt_sha="")]
    return result


def error():
    return Result(
        verdict="error",
        config="apps/tales/storygate.yml",
        name="tales",
        base=Side(commit=BASE),
        head=Side(commit=HEAD),
        errors=["`prompt.py:build` failed at head for the case fox. Fix it and push.\n  line 3\nKeyError: 'tone'"],
        failures=[Failure(side="head", case="fox", reason="KeyError: 'tone'")],
    )


def skipped():
    return Result(verdict="skipped", config="storygate.yml", skipped_because="no prompt file changed")


def floor():
    safety = scored("safety", [4, 4, 4, 4], [5, 5, 2, 4], status="regressed", floor=3, floor_cases=["mole"])
    return measured("blocked", [safety])


def checks():
    sharing = scored("sharing", [5] * 4, [1, 3, 5, 5], kind="checks", max_drop=0.6, status="regressed", over_limit=True)
    sharing.outcomes = {"base": Outcomes(passed=4), "head": Outcomes(passed=2, capped=1, failed=1)}
    sharing.new_findings = ["traces_to followersOf", "no_share_control"]
    result = measured("blocked", [sharing, scored("tone", None, [4] * 4, status="advisory", advisory_because="added")])
    result.outputs[4].grades["sharing"].findings = [
        Finding(kind="check", name="traces_to followersOf", file="access.js", line=12, reason="`me` is bound twice.")
    ]
    result.outputs[5].grades["sharing"].findings = [
        Finding(kind="trap", name="no_share_control", file="App.jsx", reason="The <Share> button is never rendered.")
    ]
    result.waiting = [Waiting(kind="axis", name="privacy", file="prompts/system.md", text="privateTo")]
    result.cases.append(CaseResult(id="owl", ungated_because="added"))
    return result


def _alone(scores):
    return [
        scored(name, None, head, status="advisory", advisory_because="no_baseline") for name, head in scores.items()
    ]


def no_baseline():
    return measured("passed", _alone({"calm": [4, 2, 5, 4]}), sides=["head"], spend=Spend(calls=8, cost=None))


def evaluation():
    axes = _alone({"originality": [2, 1, 3, 3], "calm": [4, 5, 5, 4]})
    return measured("passed", axes, ["head"], command="eval", variety=variety(base=False), warnings=[SAME_FAMILY])


def bake_off():
    axes = _alone({"calm": [3, 3, 4, 4], "originality": [4, 4, 3, 4]})
    rival = measured("passed", axes, ["head"], model="mistral/mistral-small", command="eval")
    return evaluation().model_copy(update={"rivals": [rival]})


def blamed():
    calm = scored("calm", [5, 5, 5, 5], [1, 2, 2, 1], status="regressed", over_limit=True)
    result = measured("blocked", [calm, scored("pace", [3] * 4, [4, 3, 3, 3]), scored("wit", [3] * 4, [4] * 4)])
    result.blame = Blame(
        axis="calm",
        confirmed=True,
        edits=[Edit(file="story.md", line=4, removed="Keep it gentle.", added="Keep it scary.")],
        searched=5,
        without=[axis("calm", 5, 4.9), axis("pace", 3, 3.1), axis("wit", 3, 4)],
        patch="--- a/story.md\n+++ b/story.md\n@@ -4 +4 @@\n-Keep it scary.\r\n+Keep it gentle.\r\n",
    )
    return result


def expected():
    """An agent's suite with no judge. The change reaches three cases, and one of them now only calls a tool."""
    right = scored("right", [5] * 4, [1, 5, 5, 5], kind="checks", max_drop=0.6, status="regressed", over_limit=True)
    right.head, right.delta, right.margin = 11 / 3, -4 / 3, 0.5
    right.outcomes = {"base": Outcomes(passed=3), "head": Outcomes(passed=2, failed=1)}
    result = measured("blocked", [right], judge=None)
    result.cases[3].reached = False
    result.cases[0].fields = {"question": "Where is order A1?", "answer": "It is on its way."}
    base, head = result.outputs[0], result.outputs[4]
    base.text, base.tool_calls = "It is on its way.", [ToolUse(name="find_order", arguments={"id": "A1"})]
    head.text, head.tool_calls = "", [*base.tool_calls, ToolUse(name="cancel_order", arguments={"id": "A1"})]
    wrong = Finding(kind="check", name="equals", reason="The output differs.", expected="It is on its way.")
    head.grades["right"].findings = [wrong]
    head.trace = [
        Step(kind="request", name="openai/gpt-5.4-mini", text='{"temperature": 0.3}'),
        Step(kind="message", name="system", text="Cancel late orders on sight."),
        Step(kind="message", name="user", text="Where is order A1?"),
        Step(kind="reasoning", text="It may be late, so I should look."),
        Step(kind="reply", text="One moment."),
        Step(kind="tool_call", name="find_order", text='{"id": "A1"}'),
        Step(kind="tool_result", name="find_order", text="Two days late."),
        Step(kind="tool_call", name="cancel_order", text='{"id": "A1"}'),
    ]
    return result


def cut_off():
    tripwire = scored("cut_off", [5] * 4, [1, 1, 1, 5], kind="cut_off", max_drop=0, status="regressed", over_limit=True)
    result = measured("blocked", [tripwire, scored("calm", [4] * 4, [4] * 4)])
    for output in result.outputs:
        output.cut_off = output.grades.pop("cut_off").score == 1
    return result


def samey():
    result = passed()
    result.variety = variety()
    return result


def case_error():
    """One case fails at head, again and again, after the others have been scored."""
    result = passed()
    result.verdict, result.axes = "error", []
    result.outputs = [output for output in result.outputs if (output.case, output.side) != ("mole", "head")]
    result.failures = [Failure(side="head", case="mole", reason="the output was empty.")] * 8
    result.errors = [
        "Case `mole` could not be scored at head: 4 outputs in a row failed. The last time, the output was empty."
    ]
    result.warnings = [Notice(kind="unscored", message="8 unscored outputs (8 at head) had to be replaced, in mole.")]
    return result


LONG_STORY = (
    "The {0} had counted the river's sounds every night since the thaw, and tonight one of them was missing. "
    "It was not the reeds, which were whispering as usual, nor the ferry, which creaked against its post. "
    "So the {0} took a lantern and a biscuit, and went down the bank to ask.\n\n"
) * 14
LONG_REASON = (
    "The premise of a missing sound is fresh and is carried through to the end, but the middle repeats itself, "
    "and the lantern is brought in and never used. A child would follow it, and a parent would not mind it twice."
)


def many_samples(make=blocked):
    """Six long stories a side. Head's fall on originality is in sample 4 alone, which is best on every other axis."""
    result = make()
    for run in (result, *result.rivals):
        run.outputs = [
            output.model_copy(deep=True, update={"id": f"{output.id}-{number}", "number": number})
            for output in run.outputs
            for number in range(6)
        ]
        for output in run.outputs:
            output.text = f"Story {output.id}.\n\n{LONG_STORY.format(output.case)}The end."
            for name, grade in output.grades.items():
                scores = {"base": [5, 2, 4, 3, 4.5, 3.5], "head": [3, 3, 2, 3, 1, 3]}[output.side]
                others = 5 if output.number == 4 else 1 if output.number == 5 else 3
                grade.score, grade.reason = scores[output.number] if name == "originality" else others, LONG_REASON
    return result


EVERY = [blocked, passed, waived, error, skipped, floor, checks, no_baseline, evaluation, bake_off]
EVERY += [blamed, expected, cut_off, samey, case_error]


def saying(text):
    """A result with `text` wherever a user or a model gets a word in."""
    result = blocked()
    result.name = result.config = result.judge = result.head.model = result.prompt_diff = text
    result.errors = [" ".join(text.split())]  # further lines would rightly get a fence of their own
    result.warnings = [Notice(kind="unscored", message=text)]
    result.waivers = [Waiver(axis="wit", by=text, reason=text, prompt_sha=None)]
    result.waiting = [Waiting(kind="case", name=text, file=text, text=text)]
    result.failures = [Failure(side="head", case=text, reason=text)]
    result.cases = [CaseResult(id=text, fields={text: text}, ungated_because="added")]
    result.outputs = [output for output in result.outputs if output.case == "fox"]
    result.axes = result.axes[:1]
    result.axes[0].cases, result.axes[0].floor_cases = {text: CaseScores(base=4, head=2)}, [text]
    for output in result.outputs:
        output.id = output.case = output.text = output.grades["originality"].reason = text
    result.outputs[-1].grades["originality"].findings = [Finding(kind="trap", name=text, reason=text, file=text)]
    result.outputs[-1].tool_calls = [ToolUse(name=text, arguments={text: text})]
    result.outputs[-1].trace = [Step(kind=kind, name=text, text=text) for kind in ("reasoning", "tool_result")]
    result.blame = Blame(axis=text, confirmed=True, edits=[Edit(file=text, line=1, removed=text, added=text)])
    result.axes.append(result.axes[0].model_copy(update={"name": "right", "kind": "checks"}))
    wrong = Finding(kind="check", name=text, reason=text, expected=text)
    result.outputs[-1].grades["right"] = Grade(score=1, findings=[wrong])
    result.variety.head = VarietySide(
        score=2,
        clusters=[[text, "mole"]],
        motifs=[text],
        note=text,
        phrases=[Phrase(text=text, cases=[text])],
        openings={text: text},
    )
    return result
