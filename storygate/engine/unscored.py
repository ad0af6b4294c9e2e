"""Remembers which samples failed. The store alone keeps the survivors, so repeating a run would wash failures out."""

from storygate.engine.evidence import Evidence
from storygate.engine.pool import Pool
from storygate.gateway.messages import Reply
from storygate.hashing import digest
from storygate.redaction import redact_message


def _key(evidence: Evidence, pool: Pool) -> str:
    return digest("unscored", pool.generator.prompt_sha, evidence.comparison.ruler_sha, pool.case.id)


def recall_unscored(evidence: Evidence) -> None:
    client = evidence.sampler.client
    for pool in evidence.gated_pools:
        client.discard_old(_key(evidence, pool))
        pool.failures = {number: note.text for number, note in client.store.all(_key(evidence, pool)).items()}
    for base, head in evidence.pairs:
        if evidence.comparison.same_requests(base.case):
            base.failures, head.failures = base.failures | head.failures, base.failures | head.failures
    for pool in evidence.gated_pools if evidence.carried else []:  # the tallies have counted them
        pool.claimed, pool.failures = set(pool.failures), {}


def remember_unscored(evidence: Evidence, finished: bool) -> None:
    """After a run that broke off, an outage or a case that never worked gets a clean second try."""
    for pool in evidence.gated_pools:
        for number, reason in pool.failures.items():
            if finished or (pool.scores and number not in pool.outages):
                note = Reply(redact_message(reason), version="")
                evidence.sampler.client.store.put(_key(evidence, pool), number, "unscored", note)
