"""Prompt files as people write them."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import StorygateError
from storygate.suite import slots
from storygate.suite.sandbox import Sandbox

FIELDS = {"id": "a", "hero": "otter", "First name": "Al", "price": 2.5, "order": {"items": ["x"]}}


def render(text, syntax=None):
    sandbox = Sandbox(keep_trailing_newline=True)
    sandbox.filters |= slots.FILTERS
    source = slots.as_jinja(text, syntax or slots.detect_syntax("p.md", [text], FIELDS), FIELDS)
    return sandbox.from_string(source).render(FIELDS)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("{hero} {HERO} {First name}", "otter otter Al"),
        ("${hero} ${ hero } ${HOME}", "otter otter ${HOME}"),
        ('{hero} {"a": {"b": "{hero}"}}', 'otter {"a": {"b": "otter"}}'),
        ('{{"hero": {{"b": "{hero}"}}}}', '{"hero": {"b": "otter"}}'),
        ('{{"a": {hero}}} {{{hero}}}', '{"a": otter} {otter}'),
        ("{hero} {other} {} { hero } {hero: string} {#a} {%", "otter {other} {} { hero } {hero: string} {#a} {%"),
        ("{price:.2f} {hero!r} {order[items][0]} {order.items}", "2.50 'otter' x [\"x\"]"),
        ("{{ hero }} gets /orders/{id} and {other} for ${{ price }}", "otter gets /orders/{id} and {other} for $2.5"),
        ("/orders/{id} {{ hero }}", "/orders/{id} otter"),
        ("{{ hero }} {% raw %}{hero}{% endraw %}{# {hero} #}", "otter {hero}"),
        ("## Voice {#voice}\nCalm.\n{# note #}{{ hero }}", "## Voice {#voice}\nCalm.\notter"),
        ("${#list[@]} {# of items} {order #} {#", "${#list[@]} {# of items} {order #} {#"),
        ("{# of items\nCalm. {#note#}", "{# of items\nCalm. "),
        ("a {#- {{ old }} {#x} -#} b{{ '{#' }}{% raw %}{#c}{% endraw %}", "ab{#{#c}"),
    ],
)
def test_what_a_text_sends(text, sent):
    assert render(text) == sent


@given(
    st.lists(st.sampled_from(["{hero}", "{price:.1f}", "{{", "{{a}}", '{{"k": {hero}}}', "%", "#", " ", "\n", "$ "]))
)
def test_slots_are_filled_as_python_fills_them(pieces):
    assert render("".join(pieces), "format") == "".join(pieces).format(**FIELDS)


@pytest.mark.parametrize(
    ("text", "syntax", "sent"),
    [
        ("{{ hero }} {hero}", "jinja", "otter {hero}"),
        ("{{hero}} {hero}", "format", "{hero} otter"),
        ("{hero} costs ${price}", "format", "otter costs $2.5"),
        ("{hero} costs ${price}", "dollar", "{hero} costs 2.5"),
        ("{% if hero %}{hero}{% endif %}", "jinja", "{hero}"),
    ],
)
def test_two_styles_need_a_choice(text, syntax, sent):
    with pytest.raises(StorygateError, match=f"generate.syntax.*{syntax}"):
        render(text)
    assert render(text, syntax) == sent


def test_plain_templates_keep_their_shape_and_includes_have_slots(files):
    more = {"system.md": "Be kind.\n", "part.md": "a {hero}"}
    prompts = files.prompts(
        "p.md", "Tell of {% include 'part.md' %}\n", [{"hero": "{{ x }}"}], more, system="system.md"
    )
    assert prompts == [{"system": "Be kind.", "user": "Tell of a {{ x }}"}]


def test_a_case_that_lacks_a_slots_field_is_an_error(files):
    with pytest.raises(StorygateError, match=r"p.md, line 2: case `b`: 'hero' is undefined"):
        files.prompts("p.md", "Tell\nof {hero}", [{"id": "a", "hero": "x"}, {"id": "b"}])


SYSTEM, ASKED = {"role": "system", "content": "Be kind.\n"}, {"role": "user", "content": 'a "b"'}
HISTORY = [{"role": "user", "content": "{{ q }}"}, {"role": "assistant", "content": "Yes?"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", json.dumps([SYSTEM, "{{ history }}", {"role": "user", "content": "{{ q }}"}])),
        ("p.txt", json.dumps([["system", "Be kind.\n"], ["placeholder", "{history}"], ["human", "{q}"]])),
        ("p.yaml.j2", "---\n- system: |\n    Be kind.\n- ${history}\n- user: ${q}"),
        ("p.yml", yaml.safe_dump({"messages": [SYSTEM, "{{ history }}", {"role": "User", "content": "{{ q }}"}]})),
    ],
    ids=["json", "pairs", "short", "wrapped"],
)
def test_messages_and_earlier_turns(files, name, text):
    cases = [{"q": 'a "b"', "history": HISTORY}, {"q": 'a "b"', "history": None}]
    assert files.prompts(name, text, cases) == [[SYSTEM, *HISTORY, ASKED], [SYSTEM, ASKED]]


def test_a_prompt_that_is_the_cases_conversation(files):
    assert files.prompts("p.md", "{{ turns }}\n", [{"turns": HISTORY}]) == [HISTORY]


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("p.md", "---\n# settings\nmodel: x\n---\nHi {{ q }}", "front matter.*app"),
        ("p.md", '+++\nmodel = "x"\n+++\nHi', "front matter.*app"),
        ("a.prompt.yml", "messages: [{role: user, content: hi}]", "prompt.yml.*app"),
        ("p.json", '{"_type": "prompt", "template": "{q}"}', "LangChain.*app"),
        ("p.yml", "model: x\nmessages: [{role: user, content: hi}]", "settings.*app"),
        ("p.json", '[{"role": "user", "content": {{ q | tojson }}}]', "quoted text"),
        ("p.yml", "- role: user\n  content: {q}", "message 1.*quotes"),
        ("p.yml", "- {role: usr, content: hi}", "role `usr`"),
        ("p.yml", "- {role: user, content: hi}\n- hello", "neither a message"),
        ("p.yml", "- {role: user, content: hi}\n- '{{ q }}'", "earlier turns are a list"),
        ("p.yml", "- {role: user, content: '{{ lost }}'}", "p.yml: case `x`: 'lost' is undefined"),
        ("p.md", "version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n", "LFS pointer"),
    ],
    ids=lambda value: value[:16],
)
def test_a_prompt_that_cannot_be_sent_says_why(files, name, text, told):
    with pytest.raises(StorygateError, match=told):
        files.prompts(name, text, [{"q": "x"}])


def test_a_rule_line_is_not_front_matter(files):
    assert files.prompts("p.md", "---\nRead this\n---\n{q}", [{"q": "x"}]) == [{"user": "---\nRead this\n---\nx"}]


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("p.md", "{animal} in {context}", "`{context}`"),
        ("p.md", "A $animal", "`$animal`"),
        ("p.yml", "writer: A {animal}", "not a list of messages"),
        ("p.md", 'A {animal} as {"a": 1} {{b}}', None),
        ("p.md", "A {{ animal }} in {braces}", None),
    ],
)
def test_what_is_sent_unfilled_is_named(files, name, text, told):
    notices = files.load({name: text}, generate={"model": "m", "prompt": name}).notices
    assert [told in notice.message for notice in notices] == ([True] if told else [])
