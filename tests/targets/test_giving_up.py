"""An app that stops waiting for its model, and says nothing of it to the recorder."""

import threading

IMPATIENT = """\
import json, os, pathlib, threading, time, urllib.request

def answer(animal):
    replies = []

    def ask():
        body = json.dumps({"model": "writer", "messages": [{"role": "user", "content": animal}]}).encode()
        with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as reply:
            replies.append(json.load(reply)["choices"][0]["message"]["content"])

    asking = threading.Thread(target=ask)
    asking.start()
    give_up = pathlib.Path(os.environ["GIVE_UP"])
    while asking.is_alive() and not give_up.exists():
        time.sleep(0.01)
    if not replies:
        give_up.unlink()
    return replies[0] if replies else "Sorry, nothing today."
"""


def test_an_apology_for_a_slow_reply_is_never_graded(project, provider):
    signal = project.root / "give-up"

    def slow(call):
        if call.kind == "write":
            signal.touch()
            threading.Event().wait(1.5)

    provider.interfere = slow
    generate = {"app": "app.py:answer", "env": ["GIVE_UP"]}
    project.propose({}, {"app.py": IMPATIENT}, generate=generate, cases=[{"animal": "fox"}], gate={"samples": 1})
    [output] = project.report("eval", env={"GIVE_UP": signal}).is_("passed").result["outputs"]
    assert "hush" in output["text"]
    assert len(provider.made("write")) == 1
