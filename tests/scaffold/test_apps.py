import pytest

from storygate.errors import StorygateError
from storygate.scaffold.apps import AppChooser
from tests.scaffold.apps import DESK, LLM, LLM_JS, RULES, SHOP


@pytest.fixture
def ran():
    return []


@pytest.fixture
def chooser(scanned, ran):
    def make(files, **settings):
        project = scanned(files)
        return AppChooser(project, project.call_graph()[0], model="gpt-4.1", settings=settings, on_run=ran.append)

    return make


def refusal(choose):
    with pytest.raises(StorygateError) as error:
        choose()
    return str(error.value)


def test_the_function_with_most_of_the_apps_words_wins_and_the_rest_are_listed(chooser, ran):
    others = {
        "title.py": "from llm import ask\n\ndef title(text):\n    return ask(f'Give this a title: {text}')",
        "web.py": "from desk import answer\ndef route(question):\n    return {'reply': answer(question)}",
        "cache.py": "def prompt_key(prompt):\n    return hash(prompt)",
    }
    choice = chooser(SHOP | others).best()
    assert choice.generate == {"app": "desk.py:answer"}
    assert choice.proof.prompt_file == "rules.md"
    assert choice.ungated == ["title.py:4 in title"]
    assert set(ran) == {"desk.py:answer", "title.py:title", "web.py:route", "llm.py:ask"}


def test_a_subclass_is_driven_through_the_method_that_it_inherits(chooser):
    code = (
        "from llm import ask\nclass Base:\n    def run(self, text): return ask(text, self.rules)\n"
        f"class Middle(Base): ...\nclass Desk(Middle):\n    rules = {RULES!r}\n"
        "class Poet(Base):\n    rules = 'Rhyme it.'"
    )
    choice = chooser({"llm.py": LLM, "bots.py": code}).best()
    assert choice.reference == "bots.py:Desk.run"
    assert choice.ungated == ["bots.py:Poet.run, which sends other wording"]


def test_a_method_is_driven(chooser):
    code = f"from llm import ask\nclass Desk:\n    def answer(self, question):\n        return ask(question, {RULES!r})"
    assert chooser({"llm.py": LLM, "desk.py": code}).best().reference == "desk.py:Desk.answer"


@pytest.mark.parametrize(
    "parameters, arguments", [("question, tone", ["question", "tone"]), ("{ question, tone }", None)]
)
def test_a_javascript_function_gets_its_arguments(chooser, ran, parameters, arguments):
    code = (
        f"import {{ ask }} from './llm.mjs';\nexport const f = ({parameters}) => ask(`{RULES} ${{tone}} ${{question}}`)"
    )
    page = "import { f } from './desk.mjs';\nexport const Page = ({ question }) => <p>{f(question)}</p>"
    choice = chooser({"llm.mjs": LLM_JS, "desk.mjs": code, "page.jsx": page}).best()
    assert "page.jsx:Page" not in ran
    assert (choice.reference, choice.generate.get("args")) == ("desk.mjs:f", arguments)


@pytest.mark.parametrize(
    "old, new, reason",
    [
        ("ask(question,", "ask('Hello',", "doesn't hold the case's text"),
        ("return ask(question, SYSTEM_PROMPT)", "print(ask(question, SYSTEM_PROMPT))", "returns nothing"),
        ("answer(question)", "answer()", "takes no argument"),
        ("from pathlib", "import not_installed\nfrom pathlib", "not_installed"),
        ("return ask", "return question or ask", "made no model call"),
        ("return ask", "return lambda: 1, ask", "can't be sent as JSON"),
    ],
)
def test_a_helper_is_never_gated_in_place_of_the_function_with_the_prompt(chooser, old, new, reason):
    helper = LLM.replace("system=None", "system='You are a helpful assistant.'")
    message = refusal(chooser(SHOP | {"llm.py": helper, "desk.py": DESK.replace(old, new)}).best)
    assert reason in message
    assert "llm.py:ask passes on prompts that its callers write (desk.py:" in message


@pytest.mark.parametrize(
    "desk",
    [
        "from llm import ask\ndef main():\n    print(ask(build(input())))",
        "from llm import ask\ndef relay(text): return ask(text)\ndef main(): relay(f'Tell me about {input()}')",
    ],
)
def test_a_helper_is_known_by_its_parameter_or_by_its_callers_callers(chooser, desk):
    helper = LLM.replace("system=None", "system='You are a helpful assistant.'")
    helper = helper.replace("prompt", "text") if "relay" in desk else helper
    assert "llm.py:ask passes on prompts" in refusal(chooser({"llm.py": helper, "desk.py": desk}).best)


@pytest.mark.parametrize(
    "path, code",
    [
        ("route.mjs", "export async function POST(r) { return new Response(await ask(RULES + (await r.json()).q)) }"),
        ("api.mjs", "export default async function (req, res) { res.json(await ask(RULES + req.body.q)) }"),
        ("bot.py", "class Bot:\n    def __init__(self, q): self.q = q\n    def run(self): return ask(self.q, RULES)"),
    ],
)
def test_a_case_reaches_a_requests_body_or_a_constructor(chooser, path, code):
    head = "from llm import ask" if path.endswith(".py") else "import { ask } from './llm.mjs';"
    helper = {"llm.py": LLM} if path.endswith(".py") else {"llm.mjs": LLM_JS}
    choice = chooser(helper | {path: f"{head}\n{code.replace('RULES', repr(RULES))}"}).best()
    assert choice.reference.startswith(path) and [*choice.shape] == ["q"] and choice.proof.returns_reply


def test_a_helpers_own_second_request_does_not_make_it_a_gate(chooser):
    retrying = (
        LLM.replace("def ask", "def _post") + f"def ask(prompt, system=None): return _post(prompt) and _post({RULES!r})"
    )
    assert "passes on prompts" in refusal(lambda: chooser(SHOP | {"llm.py": retrying}).named("llm.py:ask"))


def test_a_prompt_from_outside_the_repository_is_gated_only_by_name(chooser, monkeypatch):
    monkeypatch.setenv("DESK_RULES", RULES)
    made = chooser({"llm.py": LLM.replace("system=None", "system=os.environ['DESK_RULES']")}, env=["DESK_RULES"])
    assert "no wording from this repository's files" in refusal(made.best)
    assert made.named("llm.py:ask").proof.wording == 0


@pytest.mark.parametrize(
    "old, new", [("    return", "    system('true')\n    return"), ("def ", "system('true')\ndef ")]
)
def test_code_that_acts_on_the_world_runs_only_by_name(chooser, ran, old, new):
    made = chooser(SHOP | {"desk.py": "from os import system\n" + DESK.replace(old, new)})
    assert "may call `system` at desk.py:" in refusal(made.best)
    assert "desk.py:answer" not in ran
    assert made.named("desk.py:answer").proof.returns_reply


def test_an_example_is_not_gated_in_place_of_the_app(chooser, ran):
    example = DESK.replace("ask(question,", "ask(f'Here is a much longer prompt than the app has: {question}',")
    assert chooser(SHOP | {"examples/long.py": example}).best().reference == "desk.py:answer"
    assert "examples/long.py:answer" not in ran
