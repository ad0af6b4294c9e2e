"""Why means that held still may prove nothing. With any such reason, the verdict can't be a pass."""

from storygate.decide.evidence import Evidence


def reasons_not_to_pass(evidence: Evidence) -> list[str]:
    reasons = []
    if evidence.failures_hide_a_drop():
        base, head = evidence.failures()
        reasons.append(
            f"{head.failed} of {head.total} outputs failed at head, against {base.failed} of {base.total} at base, "
            "so the scores may hide a regression. Fix what makes head fail. If it was a passing fault, run fresh."
        )
    if evidence.is_bottomed_out():
        reasons.append(
            "Every output scores 1 on every gated axis, at base and at head, so nothing could have fallen. "
            "Read a few outputs: either the app is not giving real answers here, or the axes can't be met."
        )
    return reasons
