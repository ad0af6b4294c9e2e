import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.github.commands import REASON_LIMIT, Command, WaiverRefused, find_commands

WAIVE = "/storygate waive calm On purpose"


@pytest.mark.parametrize(
    "body",
    [
        WAIVE,
        f"\r\n      {WAIVE}  \r\n",
        f"I read the outputs.\n{WAIVE}\n\nThanks.",
        f"> Blocked\n\n{WAIVE}",
        "/Storygate  WAIVE\t`calm`: On\r\npurpose",
    ],
)
def test_a_command_as_people_type_it(body):
    assert find_commands(body) == [Command(None, "calm", "On purpose")]


def test_several_commands_and_a_named_suite():
    commands = find_commands(f"{WAIVE}\n/storygate waive poems/all It repairs main")
    assert commands == [Command(None, "calm", "On purpose"), Command("poems", "all", "It repairs main")]


@pytest.mark.parametrize(
    "body",
    [
        "",
        f"You could say {WAIVE}",
        f"`{WAIVE}`",
        f"Try `this:\n{WAIVE}`",
        f"> {WAIVE}",
        f"> They wrote\n{WAIVE}",
        f"- {WAIVE}",
        f"```\n{WAIVE}\n```",
        f"Try\n\n    {WAIVE}",
        f"<!--\n{WAIVE}\n-->",
        f"Looks good <!--\n{WAIVE}\n-->",
        f"<!-- storygate:reply 1 -->\n\n{WAIVE}",
        "/storygates waive calm On purpose",
    ],
)
def test_talk_about_a_command_is_not_one(body):
    assert find_commands(body) == []


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("/storygate", "only command"),
        ("/storygate rerun", "only command"),
        ("/storygate waive", "no axis"),
        ("/storygate waive @everyone why not", "no axis"),
        ("/storygate waive calm", "no reason"),
        ("/storygate waive calm ...", "no reason"),
        ("/storygate waive calm <reason>", "no reason"),
        (f"{WAIVE}\n" * 51, "at most"),
    ],
)
def test_a_malformed_command_is_told_why(body, why):
    with pytest.raises(WaiverRefused, match=why):
        find_commands(body)


PIECES = st.sampled_from(
    ["/storygate ", "waive ", "calm ", "a/b ", "\n", "\r", "`", "```", "> ", "<!--", "-->", "@", "x" * 300]
)


@given(st.lists(PIECES | st.text(max_size=4), max_size=20).map("".join))
def test_any_comment_gives_clean_commands_or_a_refusal(tail):
    try:
        commands = find_commands(f"/storygate waive {tail}")
    except WaiverRefused as refusal:
        assert "@" not in str(refusal)
    else:
        assert commands
        for command in commands:
            assert command.axis.replace(".", "_").replace("-", "_").replace("_", "a").isalnum()
            assert len(command.reason.splitlines()) == 1
            assert len(command.reason) <= REASON_LIMIT


@given(st.text())
def test_a_quoted_comment_never_commands(text):
    lines = f"{text}\n{WAIVE}".replace("\r", "\n").split("\n")
    assert find_commands("\n".join(f"> {line}" for line in lines)) == []
