"""Made-up results, one for each thing that a report has to show."""

from statistics import fmean

from storygate.report.comment import Links
from storygate.result import (
    AxisResult,
    CaseResult,
    CaseScores,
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


EVERY = [blocked, passed, waived, error, skipped, floor, checks, no_baseline, evaluation, bake_off]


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
    result.variety.head = VarietySide(
        score=2,
        clusters=[[text, "mole"]],
        motifs=[text],
        note=text,
        phrases=[Phrase(text=text, cases=[text])],
        openings={text: text},
    )
    return result
