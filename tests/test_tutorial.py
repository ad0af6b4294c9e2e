"""Follows docs/tutorial.md: saves its files, runs its commands, and compares the output that it shows."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs/tutorial.md"
# A fenced block, with the file's name when the sentence above ends in one.
BLOCK = re.compile(r"(?:`(?P<file>[\w./]+)`:\n\n)?^```(?P<language>\w+)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
# For each question, the reply with its time limit and without.
REPLIES = {
    "Can I send a tent back?": ("Yes, returns are free for 30 days.", "Yes, returns are free."),
    "When will my parcel come?": ("It takes 3 days.", "It will be with you soon."),
    "What does delivery cost?": ("It costs $5.", "It costs $5."),
    "My boots split after a year.": ("They are guaranteed for 2 years.", "They have a guarantee."),
}
THANKS = "Thanks for asking!"


def reply_to(call):
    if call.kind == "judge":
        score = 4.5 if THANKS in call.prompt else 3
        return json.dumps({"warmth": {"reason": "That is its tone.", "score": score}})
    prompt, question = (message["content"] for message in call.body["messages"])
    precise, vague = REPLIES[question]
    reply = vague if "Never mention deadlines" in prompt else precise
    return f"{THANKS} {reply}" if "warmly" in prompt else reply


def run(project, line):
    """The command's exit code, and what it printed."""
    program, *arguments = shlex.split(line)
    if program == "storygate":
        outcome = project.run(*arguments)
        return outcome.code, outcome.log
    done = subprocess.run(line, shell=True, cwd=project.path, env=project.env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def is_shown(shown, printed):
    """`...` stands for any text. Blank lines, and spaces at a line's end, don't count."""

    def tidy(text):
        return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())

    pattern = ".*".join(re.escape(part.strip()) for part in tidy(shown).split("..."))
    return re.fullmatch(pattern, tidy(printed).strip(), re.DOTALL) is not None


def test_the_tutorial_runs_as_it_is_shown(project, provider):
    provider.interfere = lambda call: provider.answer(call, reply_to(call))
    project.git("config", "user.name", "storygate tests")
    project.git("config", "user.email", "tests@example.com")
    project.env["VIRTUAL_ENV"] = sys.prefix  # which has openai

    printed, verdicts = "", []
    for block in BLOCK.finditer(PAGE.read_text()):
        if block["language"] == "sh":
            for line in block["text"].splitlines():
                provider.calls.clear()
                code, printed = run(project, line)
                if line.startswith("storygate check"):
                    verdicts.append((code, "bought" if provider.calls else "free"))
                else:
                    assert code == 0, printed
        elif block["language"] == "text":
            assert is_shown(block["text"], printed), printed
        else:
            project.write({block["file"]: block["text"]})
    assert verdicts == [(1, "bought"), (0, "free")]
