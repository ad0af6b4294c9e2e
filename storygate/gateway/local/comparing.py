"""Answers the question of how varied a set is. A small judge can't, so embeddings do wherever they can read the set."""

import json

from storygate.gateway.local import clusters
from storygate.gateway.local.embedder import load_embedder
from storygate.gateway.local.judging import ROOM_TO_JUDGE, odds_after
from storygate.gateway.local.prompts import prompt_for
from storygate.gateway.local.questions import VARIETY, stated
from storygate.gateway.local.requests import Comparing, Request
from storygate.gateway.local.weights import Weights
from storygate.gateway.messages import Reply


def compare(weights: Weights, request: Request, comparing: Comparing) -> Reply:
    embedder = load_embedder()
    if embedder.can_read(comparing.openings):
        likeness = embedder.likeness(comparing.openings)
        score, groups = clusters.score(likeness), clusters.find(likeness)
        note = "Computed from the openings' words and sentence embeddings, with names and stock phrases left out."
    else:
        [odds] = odds_after(weights, prompt_for(weights, request, room=ROOM_TO_JUDGE), [VARIETY])
        score, groups = VARIETY.answer(odds), []
        note = f"{stated(odds)} A local judge finds clusters only in English prose."
    labels = [[str(place + 1) for place in group] for group in groups]
    answer = {VARIETY.name: score, "duplicate_clusters": labels, "repeated_motifs": [], "note": note}
    return Reply(text=json.dumps(answer), version=weights.version)
